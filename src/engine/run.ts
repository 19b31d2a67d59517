import { freeze, produce } from 'immer';
import type { JsonObject } from '../../machines/conversation.ts';
import type { RunBudget } from '../../machines/supervisor/signals.ts';
import type { Chronicle } from '../journal/chronicle.ts';
import type { Dossier } from '../journal/dossier.ts';
import type { AgentEntry, RunEntry } from '../journal/entries.ts';
import type { Journal } from '../journal/journal.ts';
import type { Shelf } from '../journal/shelves.ts';
import { McpPool } from '../mcp/pool.ts';
import { DEFAULTS, type EngineOptions, type MapOptions, type RunSettings } from '../options.ts';
import { AgentLog } from './agent-log.ts';
import { Approvals } from './approvals.ts';
import type { Casting } from './casting.ts';
import type { Assignment } from './delegation.ts';
import { type AgentEventBody, EventStream } from './events.ts';
import type { Check } from './result-schema.ts';
import { type AgentResult, type AgentSnapshot, NO_USAGE, type RunResult, type RunSnapshot } from './results.ts';
import type { Seat } from './seat.ts';
import type { Stage } from './stage.ts';

/** Where a run keeps what happens. */
export interface Records {
  id: string;
  chronicle: Chronicle;
  journal: Journal;
  shelf: Shelf;
}

export interface RunTerms extends Pick<EngineOptions, 'approve' | 'ask'>, Pick<MapOptions, 'followUp'> {
  settings: RunSettings;
  casting: Casting;
  jsonSchema: JsonObject | undefined;
  /** Stands in for the JSON Schema when the root's answer is checked. */
  zodCheck: Check | undefined;
  /** For a later turn of a conversation. Answers for the whole run still hold. */
  next?: { message: string; approvals: Approvals | undefined };
}

/** What the engine keeps about a run. */
export class RunLog {
  readonly id: string;
  readonly chronicle: Chronicle;
  readonly journal: Journal;
  readonly shelf: Shelf;
  readonly events: EventStream;
  readonly casting: Casting;
  readonly budget: RunBudget;
  readonly priority: number | undefined;
  readonly approvals: Approvals;
  readonly jsonSchema: RunTerms['jsonSchema'];
  readonly zodCheck: RunTerms['zodCheck'];
  readonly followUp: RunTerms['followUp'];
  readonly ask: RunTerms['ask'];
  readonly message: string | undefined;
  /** Of the agents that are queued or live. */
  readonly seats = new Map<string, Seat>();
  readonly #stage: Omit<Stage, 'tell'>;
  readonly #changed: Set<Dossier>;
  readonly #warned = new Set<string>();
  /** Of the agents that met the run's schema before it was resumed. */
  readonly #earlierAnswers: AgentResult[];
  #mcp: McpPool | undefined;
  #snapshot: RunSnapshot;

  constructor(stage: Omit<Stage, 'tell'>, { id, chronicle, journal, shelf }: Records, terms: RunTerms) {
    const {
      maxDepth = DEFAULTS.maxDepth,
      maxAgents = DEFAULTS.maxAgents,
      maxTokens = Infinity,
      maxCost = Infinity,
      timeoutMs = Infinity,
    } = terms.settings;
    const { simulated } = terms.casting.root.model;
    [this.#stage, this.id, this.chronicle, this.journal, this.shelf] = [stage, id, chronicle, journal, shelf];
    [this.casting, this.jsonSchema, this.zodCheck] = [terms.casting, terms.jsonSchema, terms.zodCheck];
    this.followUp = terms.followUp;
    this.ask = terms.ask;
    this.priority = terms.settings.priority;
    this.message = terms.next?.message;
    this.approvals = terms.next?.approvals ?? new Approvals(terms.approve);
    this.budget = { maxDepth, maxAgents, maxTokens, maxCost, timeoutMs };
    this.events = new EventStream(id, simulated);
    this.#changed = new Set(chronicle.agents.values());
    this.#earlierAnswers = [...this.#changed].flatMap(({ result, hasRunsSchema }) =>
      result && 'output' in result && hasRunsSchema ? result : [],
    );
    this.#snapshot = freeze({ runId: id, simulated, agents: {} }, true);
  }

  get mcp(): McpPool {
    const { gateway, sweeper } = this.#stage;
    this.#mcp ??= new McpPool(gateway.connections, () => sweeper.envOf(this.id));
    return this.#mcp;
  }

  record(body: RunEntry | AgentEntry): void {
    const entry = Object.assign(body, { at: Date.now() });
    this.chronicle.apply(entry);
    this.journal.append(entry);
  }

  note(dossier: Dossier, body: AgentEventBody): void {
    this.events.emit(Object.assign(body, { agentId: dossier.facts.id, parentId: dossier.facts.parentId }));
    this.#changed.add(dossier);
  }

  post(to: Dossier, { id, text }: { id: string; text: string }): void {
    this.record({ type: 'message', agent: to.facts.id, id, text });
    this.note(to, { type: 'message', text });
  }

  admit(id: string, { role, budget, task, errand, past }: Assignment): AgentLog {
    const { definition, depth, model } = role;
    const { name: type, color, showOutput = false } = definition;
    const parentId = depth === 0 ? null : id.slice(0, id.lastIndexOf('.'));
    const description = errand?.description ?? '';
    const facts = {
      parentId,
      type,
      description,
      color,
      showOutput,
      depth,
      model: model.name,
      maxTurns: budget.maxTurns,
      usage: { ...NO_USAGE, costUsd: model.price ? 0 : null },
    };
    if (!past)
      this.record({ type: 'accepted', agent: id, facts, isBuiltIn: definition.source === 'built-in', task, errand });
    const dossier = this.chronicle.agents.get(id) as Dossier;
    dossier.facts.model = model.name;
    return new AgentLog(dossier, this, this.#stage.gateway.secrets);
  }

  snapshotOf({ facts, result, lifetime: { startedAt, endedAt, idleMs } }: Dossier): AgentSnapshot {
    const state = result?.status ?? this.seats.get(facts.id)?.log.state ?? 'queued';
    return { ...facts, usage: { ...facts.usage }, state, startedAt, endedAt, idleMs };
  }

  /** Built on demand, so that a step of the run costs the same however many agents there are. */
  snapshot(): RunSnapshot {
    this.#snapshot = produce(this.#snapshot, (draft) => {
      for (const dossier of this.#changed) draft.agents[dossier.facts.id] = this.snapshotOf(dossier);
    });
    this.#changed.clear();
    return this.#snapshot;
  }

  async finish(): Promise<RunResult> {
    await this.#mcp?.close();
    await this.#stage.sweeper.sweep(this.id);
    for (const agent of this.#earlierAnswers) {
      const checked = await this.zodCheck?.(agent.output).catch(() => undefined);
      if (checked && 'output' in checked) agent.output = checked.output;
    }
    const result = this.chronicle.result();
    const { status, usage, durationMs } = result;
    this.record({ type: 'finished', status, agents: result.agents.length, usage, durationMs });
    this.journal.close();
    this.events.emit({ type: 'result', ...result });
    return result;
  }

  /** Each distinct warning is given once. */
  warn(message: string): void {
    if (!this.#warned.has(message)) this.events.emit({ type: 'warning', message });
    this.#warned.add(message);
  }
}
