import { randomUUID } from 'node:crypto';
import { freeze, produce } from 'immer';
import type { RunBudget } from '../../machines/supervisor/signals.ts';
import { addTokens, NO_TOKENS } from '../../machines/usage.ts';
import { McpPool } from '../mcp/pool.ts';
import { DEFAULTS, type EngineOptions, type RunSettings } from '../options.ts';
import { AgentLog, type Audience } from './agent-log.ts';
import { Approvals } from './approvals.ts';
import { Casting } from './casting.ts';
import { EventStream, type EventType, type RunEvent } from './events.ts';
import type { Opening } from './opening.ts';
import { type AgentResult, type RunResult, type RunSnapshot, usageOf } from './results.ts';
import type { Role } from './role.ts';
import type { Stage } from './stage.ts';

/** One task, and the tree of agents that works on it. */
export interface Run {
  readonly id: string;
  /** It never rejects: an agent's failure is a status. */
  readonly result: Promise<RunResult>;
  /**
   * The events from now on, of all types or of those named, and always ending with the result.
   * To miss none, call it before your next `await`.
   */
  events(types?: readonly EventType[]): AsyncGenerator<RunEvent, void>;
  /** Stops one agent and all below it; by default, the root. */
  cancel(agentId?: string): void;
  snapshot(): RunSnapshot;
}

/** What the engine keeps about a run. */
export class RunLog {
  readonly id = randomUUID();
  readonly events: EventStream;
  readonly casting: Casting;
  readonly budget: RunBudget;
  readonly task: string;
  readonly approvals: Approvals;
  refusedDelegations = 0;
  readonly #stage: Omit<Stage, 'tell'>;
  #mcp: McpPool | undefined;
  readonly #startedAt = performance.now();
  readonly #agents = new Map<string, AgentLog>();
  readonly #changed = new Set<AgentLog>();
  readonly #warned = new Set<string>();
  readonly #audience: Audience;
  #snapshot: RunSnapshot;

  constructor(
    sources: Omit<Stage, 'tell'>,
    settings: RunSettings & Pick<EngineOptions, 'approve'>,
    { definition: root, task }: Opening,
  ) {
    this.task = task;
    this.approvals = new Approvals(settings.approve);
    this.#stage = sources;
    const { maxDepth = DEFAULTS.maxDepth, maxAgents = DEFAULTS.maxAgents, maxTokens, timeoutMs } = settings;
    this.budget = { maxDepth, maxAgents, maxTokens: maxTokens ?? Infinity, timeoutMs: timeoutMs ?? Infinity };
    // Deferred, because the root is cast before anyone can have subscribed.
    this.casting = new Casting(sources, settings, root, (message) => queueMicrotask(() => this.warn(message)));
    const { simulated } = this.casting.root.model;
    this.events = new EventStream(this.id, simulated);
    this.#audience = {
      events: this.events,
      secrets: sources.gateway.secrets,
      onChange: (log) => this.#changed.add(log),
    };
    this.#snapshot = freeze({ runId: this.id, simulated, agents: {} }, true);
  }

  get mcp(): McpPool {
    const { gateway, sweeper } = this.#stage;
    this.#mcp ??= new McpPool(gateway.connections, () => sweeper.envOf(this.id));
    return this.#mcp;
  }

  ancestryOf(id: string): string[] {
    const steps = id.split('.');
    return steps.map((_, depth) => this.#agents.get(steps.slice(0, depth + 1).join('.'))?.type ?? '');
  }

  addAgent(id: string, role: Role, description: string): AgentLog {
    const log = new AgentLog(id, role, description, this.#audience);
    this.#agents.set(id, log);
    return log;
  }

  /** The results of an ended agent's subtree, parents first. */
  resultsBelow(id: string): AgentResult[] {
    const results: AgentResult[] = [];
    for (let child = 1; ; child++) {
      const result = this.#agents.get(`${id}.${child}`)?.result;
      if (!result) return results;
      results.push(result, ...this.resultsBelow(result.id));
    }
  }

  /** Built on demand, so that a step of the run costs the same however many agents there are. */
  snapshot(): RunSnapshot {
    this.#snapshot = produce(this.#snapshot, (draft) => {
      for (const log of this.#changed) {
        const agent = log.snapshot();
        draft.agents[agent.id] = agent;
      }
    });
    this.#changed.clear();
    return this.#snapshot;
  }

  async finish(root: AgentResult): Promise<RunResult> {
    await this.#mcp?.close();
    await this.#stage.sweeper.sweep(this.id);
    const agents = [...this.#agents.values()].flatMap(({ result }) => result ?? []);
    const result = {
      runId: this.id,
      status: root.status,
      ...('reason' in root && { reason: root.reason }),
      ...('error' in root && { error: root.error }),
      text: root.text,
      simulated: this.#snapshot.simulated,
      durationMs: Math.round(performance.now() - this.#startedAt),
      usage: usageOf(agents.reduce((sum, { usage }) => addTokens(sum, usage), NO_TOKENS)),
      refusedDelegations: this.refusedDelegations,
      agents,
    } as RunResult;
    this.events.emit({ type: 'result', ...result });
    return result;
  }

  /** Each distinct warning is given once. */
  warn(message: string): void {
    if (!this.#warned.has(message)) this.events.emit({ type: 'warning', message });
    this.#warned.add(message);
  }
}
