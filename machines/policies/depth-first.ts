import type { AgentView, Policy, Rank } from './policy.ts';

/** For each turn that an agent is ahead of another, its call lets the other's overtake it by this much. */
const MS_PER_TURN = 1000;

/** Finishes started work before it starts more, which keeps few agents alive and yields results early. */
export const depthFirst: Policy = { name: 'depth-first', rankAgent: startedFirst };

export function startedFirst({ wants, depth, order, waitingSince, turns }: Omit<AgentView, 'run'>): Rank {
  // Agents that are level end together, and leave no straggler to finish alone.
  if (wants === 'call') return waitingSince + MS_PER_TURN * turns;
  return [Number(wants === 'start'), -depth, order];
}
