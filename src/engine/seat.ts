import { once } from 'node:events';
import { fileNameOf } from '../../actors/output-paths.ts';
import type { JsonObject, Preamble } from '../../machines/conversation.ts';
import { describeEnding } from '../../machines/ending.ts';
import type { AgentSpec, SupervisorMessage, Wait } from '../../machines/protocol.ts';
import type { Recollection } from '../../machines/steps.ts';
import type { Environment } from '../gateway/connections.ts';
import { AgentHooks } from '../hooks/agent-hooks.ts';
import type { HookHost } from '../hooks/run-hook.ts';
import { recollectionOf } from '../journal/chronicle.ts';
import { MAP_CALL, PLACEHOLDER } from '../journal/plan.ts';
import type { McpTool } from '../mcp/pool.ts';
import type { Worktree } from '../services/worktrees.ts';
import type { AgentLog } from './agent-log.ts';
import type { Assignment } from './delegation.ts';
import { Family } from './family.ts';
import { Mailbox } from './mailbox.ts';
import { withMcpTools } from './mcp-tools.ts';
import { Outputs } from './outputs.ts';
import { schemaInstruction } from './result-schema.ts';
import type { Role } from './role.ts';
import type { RunLog } from './run.ts';
import type { Stage } from './stage.ts';
import { pagingSchema } from './toolbox.ts';

export interface Occupant {
  key: string;
  id: string;
  assignment: Assignment;
  signal: AbortSignal;
  /** Sends to its actor, if it has one just now. */
  post(message: SupervisorMessage): void;
}

const LEAST_SHARED_CHARACTERS = 1000;
const FOR_FORK =
  'You are a fork of the agent above, with its memory. Do only the task in this message, not the earlier ones. ' +
  'Your last message is your report to that agent.';

/** What one agent has on the host. It outlasts the agent's actors. */
export class Seat {
  readonly stage: Stage;
  readonly key: string;
  readonly id: string;
  readonly assignment: Assignment;
  readonly run: RunLog;
  readonly role: Role;
  readonly signal: AbortSignal;
  readonly post: Occupant['post'];
  readonly log: AgentLog;
  readonly family: Family;
  readonly mailbox: Mailbox;
  readonly outputs: Outputs;
  spec: AgentSpec;
  mcpTools: ReadonlyMap<string, McpTool> | undefined;
  hooks: AgentHooks | undefined;
  /** Its ancestors' worktrees and then its own. It works in the last. */
  worktrees: Worktree[];
  #preamble: Preamble;
  #stopped: Promise<unknown> | undefined;
  readonly #additions: string[] = [];
  readonly #awaitingSlot: (() => void)[] = [];

  constructor(stage: Stage, { key, id, assignment, signal, post }: Occupant) {
    const { run, role, budget, worktrees } = assignment;
    [this.stage, this.key, this.id, this.assignment, this.signal, this.post] = [
      stage,
      key,
      id,
      assignment,
      signal,
      post,
    ];
    [this.run, this.role, this.worktrees, this.#preamble] = [run, role, worktrees, role.preamble];
    this.log = run.admit(id, assignment);
    this.family = new Family(this);
    this.outputs = new Outputs(this);
    const runningChildren = (): number => this.family.running.size;
    this.mailbox = new Mailbox({ log: this.log, signal, runningChildren, alert: () => post({ type: 'mail-waiting' }) });
    const { read, write } = role.spec.ownFolders;
    const outputsFolder = run.shelf.folder;
    const ownFolders = { read: [...read, `${outputsFolder}/${fileNameOf(id)}`], write };
    const { maxTurns, earlierTurns, contextWindow } = budget;
    this.spec = { ...role.spec, id, task: '', maxTurns, earlierTurns, contextWindow, outputsFolder, ownFolders };
    run.seats.set(id, this);
  }

  get needsSetUp(): boolean {
    const { isInWorktree, servers, hooks } = this.role;
    return isInWorktree || servers.length > 0 || hooks.length > 0;
  }

  /** Its context does not start from its task alone. */
  get hasPast(): boolean {
    return Boolean(this.assignment.past || this.log.dossier.errand?.isFork);
  }

  /** An agent without `Read` gets one for saved outputs alone, and only once it has any. */
  get offersPaging(): boolean {
    return this.log.dossier.hasSavedOutputs && !this.spec.tools.includes('Read');
  }

  get preamble(): Preamble {
    return this.offersPaging ? { ...this.#preamble, tools: [...this.#preamble.tools, pagingSchema()] } : this.#preamble;
  }

  /** The schema of its answer. */
  get jsonSchema(): JsonObject | undefined {
    const { errand, item, hasRunsSchema } = this.log.dossier;
    return hasRunsSchema ? this.run.jsonSchema : (item?.own.jsonSchema ?? errand?.outputSchema);
  }

  /** How much of the start of its task its siblings have too, if that is enough for a cache to hold. */
  get sharedCharacters(): number | undefined {
    const { item } = this.log.dossier;
    const count = item && item.own.prompt === undefined ? item.plan.prompt.indexOf(PLACEHOLDER) : 0;
    return count >= LEAST_SHARED_CHARACTERS ? count : undefined;
  }

  get isMapRoot(): boolean {
    return this.log.dossier.plans.has(MAP_CALL);
  }

  /** The root of the tree that it works in. */
  get root(): string {
    return this.worktrees.at(-1)?.root ?? this.role.workspace.site.root;
  }

  /** Undefined unless it made one. */
  get ownWorktree(): Worktree | undefined {
    return this.worktrees[this.assignment.worktrees.length];
  }

  env(): Promise<Environment> {
    return this.stage.sweeper.envOf(this.key);
  }

  async stopped(): Promise<undefined> {
    if (!this.signal.aborted) this.#stopped ??= once(this.signal, 'abort');
    await this.#stopped;
  }

  recall(): Recollection {
    return recollectionOf(this.log.dossier, this.run.journal, this.spec.preambleCharacters);
  }

  /** Rejects with the reason why the agent cannot start. */
  async setUp(): Promise<void> {
    const { role } = this;
    if (role.isInWorktree) await this.#enterWorktree();
    if (role.servers.length > 0) {
      const { spec, schemas, tools } = await withMcpTools(this);
      [this.spec, this.mcpTools] = [spec, tools];
      this.#preamble = { ...this.#preamble, tools: [...this.#preamble.tools, ...schemas] };
    }
    if (role.hooks.length === 0) return;
    this.hooks = this.#createHooks();
    if (this.log.dossier.opening) return;
    this.lendSlotFor('SubagentStart');
    this.#additions.push(await this.hooks.started());
  }

  /** Fixes the agent's first message for good, and starts any children that it had under way. */
  open(): void {
    const { log, jsonSchema, role, id } = this;
    if (!log.dossier.opening) {
      const additions = [
        log.dossier.errand?.isFork && FOR_FORK,
        role.messagesSiblings &&
          `You are agent ${id}. SendMessage reaches your siblings, whose ids differ from yours in the last number.`,
        ...this.#additions,
        jsonSchema && schemaInstruction(jsonSchema),
      ];
      log.record({ type: 'opened', addition: additions.filter(Boolean).join('\n\n'), worktree: this.ownWorktree });
    }
    this.spec.task = log.dossier.brief;
    this.family.reviveUnfinished();
  }

  lendSlot(state: Wait): void {
    this.log.enter(state);
    this.stage.tell({ type: 'lend-slot', agent: this.key });
  }

  /** A hook that asks a model is an agent, and needs this one's slot. The next turn takes it back. */
  lendSlotFor(...events: string[]): void {
    const needsSlot = this.role.hooks.some((hook) => events.includes(hook.event) && 'prompt' in hook);
    if (needsSlot) this.stage.tell({ type: 'lend-slot', agent: this.key });
  }

  askSlot(): Promise<void> {
    return new Promise((resolve) => {
      this.#awaitingSlot.push(resolve);
      this.stage.tell({ type: 'ask-slot', agent: this.key });
    });
  }

  slotGranted(): void {
    this.log.enter('acting');
    for (const resume of this.#awaitingSlot.splice(0)) resume();
  }

  readonly consult: HookHost['consult'] = async ({ task, ...terms }) => {
    const result = await this.family.consult(this.run.casting.helper(this.role, terms), task);
    if (result.status !== 'completed') throw new Error(`its model ${describeEnding(result)}`);
    return result.text;
  };

  async #enterWorktree(): Promise<void> {
    const { run, role, stage, log, id } = this;
    const { site } = role.workspace;
    if (role.isolates) {
      const earlier = log.dossier.opening?.worktree;
      const [name, parentCwd] = [`${run.id.slice(0, 8)}-${fileNameOf(id)}`, this.worktrees.at(-1)?.cwd ?? site.cwd];
      const own = await (earlier
        ? stage.worktrees.reopen(earlier, parentCwd)
        : stage.worktrees.create(parentCwd, name));
      this.worktrees = [...this.worktrees, own];
      if (own !== earlier) this.#noteNewWorktree(own);
      if (own.missesChanges) run.warn('A worktree starts from the last commit, so uncommitted changes are not in it.');
    }
    const worktree = this.worktrees.at(-1);
    if (!worktree) return;
    const ancestors = this.worktrees.slice(0, -1).map(({ root }) => root);
    this.spec = { ...this.spec, cwd: worktree.cwd, worktree: { root: worktree.root, mainRoot: site.root, ancestors } };
    const missing = worktree.missesChanges ? " Your parent's uncommitted changes are not in it." : '';
    this.#additions.push(`You work in ${worktree.cwd}, a git worktree on the branch ${worktree.branch}.${missing}`);
  }

  /** An agent that goes on remembers files that may not be there any more. */
  #noteNewWorktree(worktree: Worktree): void {
    const { run, log, id } = this;
    const { opening, lastEnded, entries } = log.dossier;
    if (!opening) return;
    log.record({ type: 'opened', addition: opening.addition, worktree });
    const wasUntouched = lastEnded && !lastEnded.worktree;
    if (wasUntouched && opening.worktree?.base === worktree.base) return;
    const source = "from its branch if that was left, and else from the parent's current commit";
    const text = `You work in ${worktree.cwd}, a git worktree that was made anew, ${source}. Check that your earlier changes are there.`;
    run.post(log.dossier, { id: `worktree/${entries}`, text });
    if (!wasUntouched) run.warn(`The worktree of ${id} was gone. It was made anew, ${source}.`);
  }

  #createHooks(): AgentHooks {
    const { run, role, stage, log, id, key, signal } = this;
    const { cwd, permissions } = this.spec;
    const type = role.definition.name;
    const identity = {
      session_id: run.id,
      transcript_path: run.journal.path ?? '/dev/null',
      cwd,
      permission_mode: permissions.mode,
    };
    return new AgentHooks(role.hooks, {
      identity: role.depth === 0 ? identity : { ...identity, agent_id: id, agent_type: type },
      type,
      isRoot: role.depth === 0,
      cwd,
      root: role.workspace.site.root,
      signal,
      connections: stage.gateway.connections,
      env: () => this.env(),
      consult: this.consult,
      onStatus: (event, message) => log.note({ type: 'status', source: event, message }),
      warn: (message) => run.warn(message),
      stop: () => stage.tell({ type: 'cancel', agent: key }),
    });
  }
}
