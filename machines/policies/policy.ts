// What a scheduling policy is, and what it can see. Times are in milliseconds, on a clock that starts anywhere.

/** The lowest goes first. Lists are compared item by item. */
export type Rank = number | readonly number[];

/**
 * Orders the agents that wait for a slot or for their model: by their run's rank, then by their own, then by how long
 * they have waited. It is asked only about work that the budgets already allow.
 */
export interface Policy {
  readonly name: string;
  /** Asked again whenever the run's figures change. Without it, all runs are equal. */
  rankRun?(run: RunView): Rank;
  /** Asked once, when the agent begins to wait. Without it, the order is that of `depth-first`. */
  rankAgent?(agent: AgentView): Rank;
  onPicked?(agent: AgentView): void;
  onEnded?(agent: AgentView, status: 'completed' | 'exhausted' | 'cancelled' | 'failed'): void;
}

/** A policy that remembers anything is made anew for each engine and each simulation. */
export type PolicySource = Policy | (() => Policy);

/** It is the same object for the run's whole life. */
export interface RunView {
  readonly id: string;
  /** Counts up as runs begin. */
  readonly order: number;
  readonly priority: number;
  readonly arrivedAt: number;
  /** Since when this queue has picked none of its agents. */
  readonly waitingSince: number;
  /** The model time of all its calls. */
  readonly serviceMs: number;
  /** The model time of its longest chain of calls. */
  readonly pathMs: number;
  /** Cached ones included. */
  readonly inputTokens: number;
  readonly outputTokens: number;
  /** By type: its agents that have not ended, and the model time that those have had. */
  readonly unfinished: ReadonlyMap<string, Readonly<{ agents: number; serviceMs: number }>>;
}

/** It is the same object for the agent's whole life. */
export interface AgentView {
  readonly run: RunView;
  readonly id: string;
  readonly type: string;
  readonly model: string;
  readonly depth: number;
  /** Counts up as agents are accepted. */
  readonly order: number;
  /** Its first slot; a slot again, after a wait; or room for a call on a model that is at its limit. */
  readonly wants: 'start' | 'slot' | 'call';
  readonly waitingSince: number;
  readonly turns: number;
  readonly serviceMs: number;
  /** The model time of the longest chain of calls that leads to it. */
  readonly pathMs: number;
}
