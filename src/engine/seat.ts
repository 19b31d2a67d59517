import type { Preamble } from '../../machines/conversation.ts';
import { describeEnding } from '../../machines/ending.ts';
import type { AgentSpec } from '../../machines/protocol.ts';
import { messageOf } from '../../machines/text.ts';
import { isUsable, scopesOf } from '../../machines/tool-filters.ts';
import { estimateTokens } from '../../machines/usage.ts';
import { grantOf } from '../definitions/rules.ts';
import { withScriptsPinned } from '../definitions/scripts.ts';
import type { Environment } from '../gateway/connections.ts';
import { AgentHooks } from '../hooks/agent-hooks.ts';
import type { HookHost } from '../hooks/run-hook.ts';
import { portable, uniqueName } from '../mcp/names.ts';
import type { McpTool } from '../mcp/pool.ts';
import type { Worktree } from '../services/worktrees.ts';
import type { AgentLog } from './agent-log.ts';
import type { Assignment } from './delegation.ts';
import { forMcp } from './extensions.ts';
import type { AgentResult } from './results.ts';
import type { Role } from './role.ts';
import type { Stage } from './stage.ts';

export interface Occupant {
  key: string;
  id: string;
  assignment: Assignment;
  log: AgentLog;
  signal: AbortSignal;
}

/** What one agent has on the host: its folder, its hooks, its MCP tools and its children. */
export class Seat {
  readonly stage: Stage;
  readonly occupant: Occupant;
  readonly mcpTools = new Map<string, McpTool>();
  /** Those that have not ended. */
  readonly children = new Set<Promise<unknown>>();
  spec: AgentSpec;
  preamble: Preamble;
  hooks: AgentHooks | undefined;
  /** Its ancestors' worktrees and then its own. It works in the last. */
  worktrees: Worktree[];

  constructor(stage: Stage, occupant: Occupant) {
    const { role, task, worktrees } = occupant.assignment;
    this.stage = stage;
    this.occupant = occupant;
    this.spec = { ...role.spec, id: occupant.id, task, maxTurns: role.budget.maxTurns };
    this.preamble = role.preamble;
    this.worktrees = worktrees;
  }

  get needsSetUp(): boolean {
    const { isInWorktree, servers, hooks } = this.occupant.assignment.role;
    return isInWorktree || servers.length > 0 || hooks.length > 0;
  }

  /** The root of the tree that it works in. */
  get root(): string {
    return this.worktrees.at(-1)?.root ?? this.occupant.assignment.role.workspace.site.root;
  }

  /** Undefined unless it made one. */
  get ownWorktree(): Worktree | undefined {
    return this.worktrees[this.occupant.assignment.worktrees.length];
  }

  env(): Promise<Environment> {
    return this.stage.sweeper.envOf(this.occupant.key);
  }

  /** Rejects with the reason why the agent cannot start. */
  async setUp(): Promise<void> {
    const { role } = this.occupant.assignment;
    if (role.isInWorktree) await this.#enterWorktree(role);
    if (role.servers.length > 0) await this.#addMcpTools(role);
    if (role.hooks.length === 0) return;
    this.hooks = this.#createHooks(role);
    this.lendSlotFor('SubagentStart');
    this.#addToTask(await this.hooks.started());
  }

  /** A hook that asks a model is an agent, and needs this one's slot. The next turn takes it back. */
  lendSlotFor(...events: string[]): void {
    const needsSlot = this.occupant.assignment.role.hooks.some(
      (hook) => events.includes(hook.event) && 'prompt' in hook,
    );
    if (needsSlot) this.stage.tell({ type: 'lend-slot', agent: this.occupant.key });
  }

  /** Resolves to the child's result, or to why the supervisor refused it. */
  delegate(
    role: Role,
    task: string,
    description: string,
    isHelper = false,
  ): Promise<AgentResult | Parameters<Assignment['onRefused']>[0]> {
    const { key, assignment } = this.occupant;
    const ended = new Promise<AgentResult | Parameters<Assignment['onRefused']>[0]>((resolve) => {
      const { run } = assignment;
      const job = {
        type: role.definition.name,
        budget: role.budget,
        isHelper,
        run,
        role,
        task,
        description,
        worktrees: this.worktrees,
      };
      this.stage.tell({ type: 'delegate', agent: key, job: { ...job, onEnded: resolve, onRefused: resolve } });
    });
    this.children.add(ended);
    return ended.finally(() => this.children.delete(ended));
  }

  readonly consult: HookHost['consult'] = async ({ task, ...terms }) => {
    const { run, role } = this.occupant.assignment;
    const result = await this.delegate(run.casting.helper(role, terms), task, '', true);
    if (typeof result === 'string') throw new Error('its agent is stopping');
    if (result.status !== 'completed') throw new Error(`its model ${describeEnding(result)}`);
    return result.text;
  };

  async #enterWorktree({ isolates, workspace: { site } }: Role): Promise<void> {
    const { id, assignment } = this.occupant;
    if (isolates) {
      const own = await this.stage.worktrees.create(
        this.worktrees.at(-1)?.cwd ?? site.cwd,
        `${assignment.run.id.slice(0, 8)}-${id}`,
      );
      this.worktrees = [...this.worktrees, own];
      if (own.missesChanges)
        assignment.run.warn('A worktree starts from the last commit, so uncommitted changes are not in it.');
    }
    const worktree = this.worktrees.at(-1);
    if (!worktree) return;
    const ancestors = this.worktrees.slice(0, -1).map(({ root }) => root);
    this.spec = { ...this.spec, cwd: worktree.cwd, worktree: { root: worktree.root, mainRoot: site.root, ancestors } };
    const missing = worktree.missesChanges ? " Your parent's uncommitted changes are not in it." : '';
    this.#addToTask(`You work in ${worktree.cwd}, a git worktree on the branch ${worktree.branch}.${missing}`);
  }

  async #addMcpTools({ servers, rules, workspace }: Role): Promise<void> {
    const { run } = this.occupant.assignment;
    const lists = await Promise.all(
      servers.map(({ name, config, isRequired }) =>
        run.mcp.toolsOf(withScriptsPinned(config, workspace.site), this.spec.cwd).catch((error) => {
          const cause = `The MCP server "${name}" cannot be used: ${messageOf(error)}`;
          if (isRequired) throw new Error(cause);
          if (!this.occupant.signal.aborted) run.warn(`${cause}. Agents go on without it.`);
          return [];
        }),
      ),
    );
    const [limits, approvals] = [rules.limits.map(forMcp), forMcp(rules.approvals)];
    const spec = structuredClone(this.spec);
    const schemas = [...this.preamble.tools];
    const taken = new Set<string>();
    for (const [index, { name: server }] of servers.entries()) {
      for (const tool of lists[index] ?? []) {
        const [name, inRules] = [uniqueName(server, tool.tool, taken), portable(`mcp__${server}__${tool.tool}`)];
        const scopes = scopesOf(limits, inRules);
        if (!isUsable(scopes) || (spec.permissions.mode === 'plan' && !tool.isReadOnly)) continue;
        const grant = tool.isTrusted ? { otherwise: 'allow' as const, exceptions: [] } : grantOf(approvals, inRules);
        this.mcpTools.set(name, tool);
        schemas.push({ name, description: tool.description, inputSchema: tool.inputSchema });
        spec.tools.push(name);
        spec.customTools.push({ name, readOnly: tool.isReadOnly, isExternal: true });
        if (scopes.length > 0) spec.scopes[name] = scopes;
        if (grant) spec.grants[name] = grant;
      }
    }
    this.preamble = { ...this.preamble, tools: schemas };
    this.spec = { ...spec, preambleTokens: estimateTokens(JSON.stringify(this.preamble).length) };
  }

  #createHooks({ hooks, depth, workspace, definition: { name: type } }: Role): AgentHooks {
    const {
      key,
      id,
      log,
      signal,
      assignment: { run },
    } = this.occupant;
    const { cwd, permissions } = this.spec;
    const identity = { session_id: run.id, transcript_path: '/dev/null', cwd, permission_mode: permissions.mode };
    return new AgentHooks(hooks, {
      identity: depth === 0 ? identity : { ...identity, agent_id: id, agent_type: type },
      type,
      isRoot: depth === 0,
      cwd,
      root: workspace.site.root,
      signal,
      connections: this.stage.gateway.connections,
      env: () => this.env(),
      consult: this.consult,
      onStatus: (event, message) => log.note({ type: 'status', source: event, message }),
      warn: (message) => run.warn(message),
      stop: () => this.stage.tell({ type: 'cancel', agent: key }),
    });
  }

  #addToTask(text: string): void {
    if (text) this.spec = { ...this.spec, task: `${this.spec.task}\n\n${text}` };
  }
}
