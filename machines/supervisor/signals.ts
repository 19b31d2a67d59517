// What goes into the supervisor and what comes out. `agent` is a key that is unique across runs.
import type { Ending } from '../ending.ts';
import type { Price } from '../prices.ts';
import type { TurnAllowance } from '../turns.ts';
import type { Standing } from './standing.ts';

export type Cap = 'tokens' | 'cost';

/** `cost` is in US dollars, and leaves out what has no known price. */
export type Spending = Record<Cap, number>;

/** A model call that an agent wants to make. */
export interface Call {
  inputTokens: number;
  /** `inputTokens` is partly an estimate. However dense the text, a server counts no more than this. */
  mostTokens?: number;
  price?: Price;
  /** It is held to the caps, but is no turn. */
  isSummary?: boolean;
  /** It was granted before, had to wait, and now holds a place on its model. */
  isResumed?: boolean;
}

/** A granted turn's model call is over, however it went. */
export interface Spent {
  tokens: number;
  /** How many of the tokens were output. */
  outputTokens?: number;
  cost?: number;
  /** A call that brought no reply hands its turn back. */
  returnsTurn?: boolean;
  /** The reply makes no call, so it may be the agent's last. */
  isAnswer?: boolean;
}

/** Infinity means no limit, here and in `AgentBudget`. */
export interface RunBudget {
  maxDepth: number;
  maxAgents: number;
  maxTokens: number;
  maxCost: number;
  timeoutMs: number;
}

export interface AgentBudget extends TurnAllowance {
  maxTokens: number;
  /** Counts only the agent's own work. */
  timeoutMs: number;
  /** The most that one reply may hold. */
  replyTokens: number;
  /** The most that one request may hold. */
  contextWindow: number;
}

/** An agent to be. The supervisor hands the job back untouched, so callers add what they need to start it. */
export interface Job {
  type: string;
  model: string;
  budget: AgentBudget;
  /** The engine's own, such as a hook's judge. Its tokens count, but the limits on models' delegation do not apply. */
  isHelper?: boolean;
  /** The user gave it, so those limits do not apply either. A follow-up finishes work that is paid for, and is never held back. */
  item?: 'given' | 'follow-up';
  /** Set for an agent that was accepted before, and now goes on. */
  past?: { id: string; turns: number; tokens: number; children: number; withChildren: Spending };
}

export type Input<J extends Job> =
  | {
      type: 'run';
      runId: string;
      budget: RunBudget;
      job: J;
      priority?: number;
      past?: { subagents: number; spent: Spending };
    }
  | { type: 'delegate'; agent: string; job: J }
  | ({ type: 'ask-turn'; agent: string } & Call)
  | ({ type: 'spent'; agent: string } & Spent)
  | { type: 'lend-slot'; agent: string }
  | { type: 'ask-slot'; agent: string }
  /** It waits on its model's rate limit or cache, and lends its slot until it asks for its turn again. */
  | { type: 'throttled'; agent: string }
  | { type: 'cancel'; agent: string; ending?: Ending }
  | { type: 'alarm'; agent: string }
  /** The actor is gone from its thread, or the thread is gone. */
  | { type: 'exited'; agent: string; ending: Ending };

export type Effect<J extends Job> =
  | { type: 'accepted'; agent: string; id: string; depth: number; job: J }
  | { type: 'refused'; agent: string; job: J; reason: Refusal }
  | { type: 'start'; agent: string }
  /** `outputTokens` is set when a limit needs the reply bounded. `standing` gives the call its place in its model's queue. */
  | { type: 'grant-turn'; agent: string; wrapUp: boolean; outputTokens: number | undefined; standing: Standing }
  | { type: 'grant-slot'; agent: string }
  /** Replaces the agent's earlier alarm. An alarm that rings early or needlessly is harmless. */
  | { type: 'set-alarm'; agent: string; at: number }
  | { type: 'stop'; agent: string; ending: Ending }
  | { type: 'kill'; agent: string }
  /** `isCutByCap` means that a cap of the run's, and no limit of its own, ended its last reply early. */
  | { type: 'settled'; agent: string; ending: Ending; workMs: number; queuedMs: number; isCutByCap?: boolean };

export type Refusal = 'depth' | 'agents' | 'stopping';
