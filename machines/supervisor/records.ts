import TinyQueue from 'tinyqueue';
import type { Ending } from '../ending.ts';
import { isWrapUp } from '../turns.ts';
import { compareRanks } from './policy-queue.ts';
import type { AgentBudget, Call, Cap, Job, RunBudget, Spending } from './signals.ts';
import { type RunStanding, Standing } from './standing.ts';
import { Stopwatch } from './stopwatch.ts';

export class RunRecord {
  readonly caps: Spending;
  readonly isCapped: boolean;
  /** Set aside for the calls in flight. */
  readonly reserved: Spending = { tokens: 0, cost: 0 };
  callsInFlight = 0;
  /** Those that wait for others to finish, the first to be funded first. One may since have gone on. */
  readonly paused = new TinyQueue<AgentRecord>([], (a, b) => compareRanks(a.precedence, b.precedence));
  /** Agents whose last reply was an answer, and who have not been heard from since. */
  readonly answering = new Set<AgentRecord>();
  /** Agents that hold a slot and have asked for a turn, oldest first. */
  readonly awaitingTokens = new Set<AgentRecord>();

  constructor(
    readonly id: string,
    readonly budget: RunBudget,
    readonly deadline: number,
    readonly standing: RunStanding,
    public subagents = 0,
    readonly spent: Spending = { tokens: 0, cost: 0 },
  ) {
    this.caps = { tokens: budget.maxTokens, cost: budget.maxCost };
    this.isCapped = budget.maxTokens < Infinity || budget.maxCost < Infinity;
  }

  /** Of the tighter cap. */
  shareOf({ tokens, cost }: Spending): number {
    return Math.max(tokens / this.caps.tokens, cost / this.caps.cost);
  }
}

/** What siblings of one type have shown of their cost, in shares of the cap. */
export interface Kind {
  finished: number;
  /** Of all, finished or not. */
  totalShare: number;
  greatestShare: number;
  /** How many were accepted to finish others' work. */
  followUps: number;
}

/** An agent's children, as funding sees them. */
export class Brood {
  readonly kinds = new Map<string, Kind>();
  /** Those that have not ended. */
  readonly alwaysFunded = new Set<AgentRecord>();
  /** Of the others. */
  finished = 0;
  /** By `order`, as of the last division of the remainder. */
  firstUnfunded = Infinity;
  /** How many more changes that division stands for. */
  goodFor = 0;

  kindOf(type: string): Kind {
    const kind = this.kinds.get(type) ?? { finished: 0, totalShare: 0, greatestShare: 0, followUps: 0 };
    this.kinds.set(type, kind);
    return kind;
  }
}

export class AgentRecord {
  readonly id: string;
  readonly key: string;
  readonly type: string;
  readonly model: string;
  readonly depth: number;
  readonly budget: AgentBudget;
  readonly standing: Standing;

  phase: 'queued' | 'live' | 'stopping' | 'exited' = 'queued';
  slot: 'none' | 'wanted' | 'held' = 'none';
  /** Set once, by whatever ends the agent first. */
  ending: Ending | undefined;
  /** Those that have not settled. */
  readonly children = new Set<AgentRecord>();
  #childrenEver: number;

  turns: number;
  /** The call that it asked for and has not been granted. */
  asked: Call | undefined;
  grantedAt = 0;
  spentTokens: number;
  reserved: Spending | undefined;
  /** The cap that lowered the output limit of its last call. */
  loweredBy: Cap | undefined;

  /** Of the run's cap, with all agents below it. */
  share: number;
  readonly brood = new Brood();
  readonly kind: Kind;
  readonly isAlwaysFunded: boolean;
  /** Its ancestors' places among their siblings, and then its own. */
  readonly precedence: number[];
  isPaused = false;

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
    this.share = job.past ? run.shareOf(job.past.withChildren) : 0;
    this.isAlwaysFunded = Boolean(job.isHelper) || job.item === 'follow-up';
    this.precedence = [...(parent?.precedence ?? []), this.isAlwaysFunded ? 0 : 1, order];
    this.type = job.type;
    this.kind = (parent?.brood ?? new Brood()).kindOf(job.type);
    this.model = job.model;
    this.depth = parent ? parent.depth + 1 : 0;
    this.budget = job.budget;
    this.standing = new Standing(run.standing, parent?.standing, this);
  }

  get root(): AgentRecord {
    return this.parent?.root ?? this;
  }

  get wrappingUp(): boolean {
    return isWrapUp(this.turns, this.budget);
  }
}
