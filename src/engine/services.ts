import { runCustomTool } from '../../actors/custom-tool.ts';
import { withinProject } from '../../actors/paths.ts';
import type { Service, Services } from '../../machines/protocol.ts';
import type { Environment } from '../gateway/connections.ts';
import type { EngineOptions } from '../options.ts';
import { writeIfUnchanged } from '../services/files.ts';
import { runRipgrep, runShell } from '../services/processes.ts';
import type { AgentLog } from './agent-log.ts';
import { type Assignment, refusalAdvice } from './delegation.ts';
import type { LiveWorkspace } from './live-workspace.ts';
import { pickSkill } from './offers.ts';
import { partialReport } from './reports.ts';
import { skillText } from './system-prompt.ts';
import type { Toolbox } from './toolbox.ts';

export type ServiceHandlers = { [S in Service]: (input: Services[S]['input']) => Promise<Services[S]['output']> };

/** What all agents of an engine share. */
export interface Surroundings {
  cwd: string;
  /** Without keys. */
  env: Environment;
  toolbox: Toolbox;
  workspace: LiveWorkspace;
  approve: EngineOptions['approve'];
}

/** The agent that asks. */
export interface Client {
  id: string;
  assignment: Assignment;
  log: AgentLog;
  signal: AbortSignal;
  askSlot(): Promise<void>;
  delegate(child: Assignment): void;
}

/** What the host does for one agent. A rejection goes to the model as an error result. */
export function createServices(
  { cwd, env, toolbox, workspace, approve }: Surroundings,
  client: Client,
): ServiceHandlers {
  const { id: agentId, log, signal } = client;
  const { run, role: ownRole } = client.assignment;
  return {
    slot: () => client.askSlot().then(() => null),
    delegate: (delegation) =>
      new Promise((resolve, reject) => {
        const { task, description } = delegation;
        const role = run.casting.child(ownRole, delegation);
        client.delegate({
          type: role.definition.name,
          budget: role.budget,
          run,
          role,
          task,
          description,
          onEnded: (child) =>
            child.status === 'completed'
              ? resolve(child.text)
              : reject(partialReport(child, run.resultsBelow(child.id))),
          onRefused(reason): void {
            reject(refusalAdvice(reason, run.budget));
            if (reason === 'stopping') return;
            run.refusedDelegations++;
            log.note({ type: 'delegation_refused', reason });
          },
        });
      }),
    skill: async ({ name, args }) => skillText(pickSkill(workspace.current, ownRole.spec.scopes.Skill, name), args),
    async approve(approval): Promise<Services['approve']['output']> {
      if (!approve) {
        log.note({ type: 'tool_denied', tool: approval.tool, reason: approval.reason });
        return 'nobody-to-ask';
      }
      const answer = await approve(
        { runId: run.id, agentId, agentType: ownRole.definition.name, ...approval },
        { signal },
      );
      return answer === true ? 'allowed' : 'denied';
    },
    shell: ({ command, timeoutMs }) => runShell(command, timeoutMs, { cwd, env, signal }),
    ripgrep: (search) => runRipgrep(search.args, { cwd: search.cwd, env, signal }),
    async write({ path, content, version }): Promise<boolean> {
      const isWritten = writeIfUnchanged(path, content, version);
      if (isWritten) log.changedFiles.add(withinProject(cwd, path) ?? path);
      return isWritten;
    },
    async tool({ name, input }): Promise<string> {
      const tool = toolbox.get(name)?.custom?.tool;
      if (!tool) throw new Error(`The host has no tool named "${name}".`);
      return runCustomTool(tool, input, { agentId, cwd, signal });
    },
  };
}
