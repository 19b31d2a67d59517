/** An agent that wants a slot. */
export interface Candidate {
  readonly type: string;
  readonly depth: number;
  /** True when it has run before and is back from a wait. */
  readonly started: boolean;
  /** Counts up as agents are accepted. */
  readonly order: number;
}

/** Orders the agents that want a slot. It is offered only work that the budgets already allow. */
export interface Policy {
  readonly name: string;
  /** Negative when `a` goes first. */
  compare(a: Candidate, b: Candidate): number;
}

/** Finishes started work before it starts more, which keeps few agents alive and yields results early. */
export const depthFirst: Policy = {
  name: 'depth-first',
  compare: (a, b) => Number(b.started) - Number(a.started) || b.depth - a.depth || a.order - b.order,
};
