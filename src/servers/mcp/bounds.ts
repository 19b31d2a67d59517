import { realpathSync } from 'node:fs';
import {
  type AgentStore,
  type AgentSummary,
  locate,
  openAgents,
  type PermissionMode,
  type Settings,
  stricterMode,
  TroupeError,
} from '../../index.ts';
import { BUILT_IN_REVIEWERS, type ReviewPlan } from '../../review/index.ts';
import type { ServerOptions } from '../channel.ts';

/** What one call may choose, given how the server was started. Each check throws a `TroupeError` that tells the caller why not. */
export class Bounds {
  readonly project: string;
  readonly #settings: Settings;
  readonly #store: AgentStore;

  /** Agent files are read anew, as they are for each run. The settings are those of the start. */
  constructor(options: ServerOptions, settings: Settings) {
    const { journalDir: _, ...workspace } = options;
    const { disallowedTools, permissions } = settings;
    this.project = realpathSync.native(options.cwd ?? '.');
    this.#settings = settings;
    this.#store = openAgents({ ...workspace, disallowedTools, permissions });
  }

  /** The server's own agent, if it has one: any other would escape that one's tools and mode. */
  get agents(): AgentSummary[] {
    const { agent } = this.#settings;
    if (agent !== undefined) return [this.#store.show(agent)];
    return this.#store
      .offered()
      .filter(({ permissionMode }) => !this.#isLooser(permissionMode as PermissionMode | null));
  }

  checkAgent(wanted: string): void {
    const { name } = this.#store.show(wanted);
    if (!this.agents.some((agent) => agent.name === name))
      throw refusal(
        `This server's flags and rules do not offer the agent "${name}". The tool "agents" lists those that they do.`,
      );
  }

  /** A task that starts with `@name` or `/name` picks an agent too. */
  checkTask(task: string): void {
    const [, called] = /^\s*[@/](\S+)/.exec(task) ?? [];
    if (called && this.#store.list().some(({ name }) => name === called)) this.checkAgent(called);
  }

  checkPath(pathOrGlob: string): void {
    if (pathOrGlob.split('/').includes('..') || locate(this.project, pathOrGlob).inProject === null)
      throw refusal(`"${pathOrGlob}" must lie inside ${this.project}, and hold no "..".`);
  }

  /** A review and a glob look at files without a tool call, so no gate applies the rules to them. */
  readingRule(): Promise<(path: string) => boolean> {
    return this.#store.readingRule();
  }

  /** The engine does not count items, since there the user chooses them. Returns how many subagents that leaves. */
  checkItems(count: number): number | undefined {
    const { maxAgents } = this.#settings;
    if (maxAgents === undefined) return undefined;
    if (count <= maxAgents) return maxAgents - count;
    throw refusal(`That takes ${count} agents, and this server has --max-agents ${maxAgents}. Ask for less at once.`);
  }

  checkReview({ scope, shards, reviewers }: ReviewPlan): number | undefined {
    const { agent } = this.#settings;
    if (agent !== undefined) throw refusal(`This server runs only the agent "${agent}", so it offers no review.`);
    // A review reads the whole repository, and takes its settings from there.
    if (scope.root !== this.project)
      throw refusal(`A review works at the root of its repository, ${scope.root}. Start the server there.`);
    // Models are not offered the built-in ones, though those can only read.
    for (const { name } of reviewers) if (!BUILT_IN_REVIEWERS.includes(name)) this.checkAgent(name);
    return this.checkItems(shards.length * reviewers.length);
  }

  /** A trusted definition's own mode would win, though never over `plan`, and never to ask under `dontAsk`. */
  #isLooser(own: PermissionMode | null): boolean {
    const { permissionMode: mode = 'default' } = this.#settings;
    return own !== null && own !== 'default' && mode !== 'plan' && stricterMode(own, mode) !== own;
  }
}

function refusal(message: string): TroupeError {
  return new TroupeError('INVALID_TASK', message);
}
