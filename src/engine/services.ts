import { runCustomTool } from '../../actors/custom-tool.ts';
import { withinProject } from '../../actors/paths.ts';
import { MAX_RESULT_CHARACTERS } from '../../machines/excerpt.ts';
import type { ProcessResult, Service, Services } from '../../machines/protocol.ts';
import { pathBansOf } from '../../machines/tool-filters.ts';
import type { Dossier } from '../journal/dossier.ts';
import { writeIfUnchanged } from '../services/files.ts';
import { guarded, runProcess } from '../services/processes.ts';
import { manageChild, messageAgent } from './messaging.ts';
import { pickSkill } from './offers.ts';
import { approve, askUser } from './questions.ts';
import type { Seat } from './seat.ts';
import { runSwarmCall } from './swarm.ts';
import { skillText } from './system-prompt.ts';

export type ServiceHandlers = {
  [S in Service]: (input: Services[S]['input'], call: number) => Promise<Services[S]['output']>;
};

const MAX_SHELL_CHARACTERS = 30_000;
/** Given an empty pipe for its input, rg would search that and not the folder. */
const SHELL_STREAMS = '</dev/null 2>&1';

/** What the host does for one agent. A rejection goes to the model as an error result. */
export function createServices(seat: Seat): ServiceHandlers {
  const { gateway, toolbox, workspace, sandbox } = seat.stage;
  const { id: agentId, log, signal, run, role, family, outputs } = seat;
  const { cwd } = seat.spec;
  const keyOf = (call: number): string => `${log.dossier.replies}/${call}`;
  const { settings, site } = role.workspace;
  return {
    slot: () => seat.askSlot().then(() => null),
    begin: async () => null,
    delegate: (delegation, call) => family.delegate(delegation, keyOf(call)),
    swarm: (asked, call) => runSwarmCall(seat, asked, keyOf(call)),
    manage: async (request) => manageChild(seat, request),
    message: (message, call) => messageAgent(seat, message, keyOf(call)),
    report: ({ id }, call) => family.report(run.chronicle.agents.get(id) as Dossier, call),
    savedOutput: async (page) => outputs.page(page),
    approve: (approval) => approve(seat, approval),
    question: (questions) => askUser(seat, questions),
    beforeTool: async (call) => (await seat.hooks?.beforeTool(call)) ?? {},
    afterTool: async (outcome) => (await seat.hooks?.afterTool(outcome)) ?? outcome.text,
    skill: async ({ name, args }) => skillText(pickSkill(workspace.current, role.spec.scopes.Skill, name), args),
    isSandboxed: () => sandbox.works(),
    async shell({ command, timeoutMs }): Promise<ProcessResult> {
      const [result, stdout] = await outputs.gather(MAX_SHELL_CHARACTERS, (write) =>
        runShell(seat, command, timeoutMs, write),
      );
      return { ...result, stdout };
    },
    async ripgrep({ args, cwd }): Promise<ProcessResult> {
      const { runRipgrep } = await import('../services/ripgrep.ts');
      return runRipgrep(args, { cwd, env: gateway.keylessEnv, signal });
    },
    async write({ path, content, version }): Promise<boolean> {
      const isWritten = writeIfUnchanged(path, content, version);
      if (isWritten) log.record({ type: 'changed', path: withinProject(cwd, path) ?? path });
      return isWritten;
    },
    async fetch({ url }): Promise<Services['fetch']['output']> {
      const { fetchPage } = await import('../services/web.ts');
      return fetchPage(url, {
        connections: gateway.connections,
        allowPrivateHosts: settings.allowPrivateHosts ?? [],
        signal,
      });
    },
    async search({ query }): Promise<Services['search']['output']> {
      if (!settings.webSearch) throw new Error('No search service is set.');
      const { searchWeb } = await import('../services/web-search.ts');
      return searchWeb(query, settings.webSearch, { env: site.env, connections: gateway.connections, signal });
    },
    async tool({ name, input }): Promise<string> {
      const onProgress = (message: string): void => log.note({ type: 'status', source: name, message });
      const [own, served] = [toolbox.get(name)?.custom?.tool, seat.mcpTools?.get(name)];
      const work =
        served?.call(input, { signal, onProgress }) ?? (own && runCustomTool(own, input, { agentId, cwd, signal }));
      if (!work) throw new Error(`The host has no tool named "${name}".`);
      const [, text] = await outputs.gather(MAX_RESULT_CHARACTERS, (write) => work.then(write));
      return text;
    },
  };
}

async function runShell(
  seat: Seat,
  command: string,
  timeoutMs: number,
  onOutput: (text: string) => void,
): Promise<ProcessResult> {
  const { spec, signal, role, root } = seat;
  const { sandbox } = seat.stage;
  const place = { ...spec, root, home: role.workspace.site.home };
  const { argv, env } =
    spec.permissions.mode === 'plan'
      ? await sandbox.confine(command, place)
      : { argv: await sandbox.fence(command, place, pathBansOf(role.rules.limits, 'Edit')), env: await seat.env() };
  return runProcess(guarded(argv, SHELL_STREAMS), { cwd: spec.cwd, env, signal, timeoutMs, onOutput });
}
