import type { Ending } from '../ending.ts';
import { isWrapUp } from '../turns.ts';
import type { AgentBudget, Job, RunBudget } from './signals.ts';
import { Stopwatch } from './stopwatch.ts';

export class RunRecord {
  /** Set aside for the calls in flight. */
  reservedTokens = 0;
  /** Agents that hold a slot and have asked for a turn, oldest first. */
  readonly awaitingTokens = new Set<AgentRecord>();

  constructor(
    readonly id: string,
    readonly budget: RunBudget,
    readonly deadline: number,
    public subagents = 0,
    public spentTokens = 0,
  ) {}
}

export class AgentRecord {
  readonly id: string;
  readonly key: string;
  readonly type: string;
  readonly depth: number;
  readonly budget: AgentBudget;

  phase: 'queued' | 'live' | 'stopping' | 'exited' = 'queued';
  slot: 'none' | 'wanted' | 'held' = 'none';
  /** Set once, by whatever ends the agent first. */
  ending: Ending | undefined;
  /** Those that have not settled. */
  readonly children = new Set<AgentRecord>();
  #childrenEver: number;

  turns: number;
  /** The input size of a turn that it asked for and has not been granted. */
  askedTokens: number | undefined;
  asksForSummary = false;
  spentTokens: number;
  reservedTokens = 0;

  throttled = false;
  readonly workTime = new Stopwatch();
  readonly queueTime = new Stopwatch();
  alarmAt = Infinity;
  killAt = Infinity;

  constructor(
    readonly run: RunRecord,
    readonly parent: AgentRecord | undefined,
    readonly order: number,
    job: Job,
  ) {
    this.id = job.past?.id ?? (parent ? `${parent.id}.${++parent.#childrenEver}` : '1');
    this.#childrenEver = job.past?.children ?? 0;
    this.turns = job.past?.turns ?? 0;
    this.spentTokens = job.past?.tokens ?? 0;
    this.key = `${run.id}/${this.id}`;
    this.type = job.type;
    this.depth = parent ? parent.depth + 1 : 0;
    this.budget = job.budget;
  }

  get root(): AgentRecord {
    return this.parent?.root ?? this;
  }

  get wrappingUp(): boolean {
    return isWrapUp(this.turns, this.budget.maxTurns);
  }
}
