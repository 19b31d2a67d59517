import type { Policy, RunView } from './policy.ts';

/** What is expected of a type until some agents of it have ended. It weighs as much as one of them. */
const FIRST_GUESS_MS = 60_000;
/** Agents that have outlasted their type's mean are expected to need this share of it still. */
const LEAST_LEFT = 0.2;

/**
 * The run with the least work left goes first, as in Kairos (arXiv 2508.06948). It learns each agent type's model time
 * from those that complete. Waiting counts against the work left, so no run starves.
 */
export function shortestRemaining(): Policy {
  const seen = new Map<string, { agents: number; serviceMs: number }>();

  function remainingMs({ unfinished }: RunView): number {
    let total = 0;
    for (const [type, { agents, serviceMs }] of unfinished) {
      const past = seen.get(type);
      const expectedMs = agents * (past ? past.serviceMs / past.agents : FIRST_GUESS_MS);
      total += Math.max(expectedMs - serviceMs, LEAST_LEFT * expectedMs);
    }
    return total;
  }

  return {
    name: 'shortest-remaining',
    rankRun: (run) => run.waitingSince + remainingMs(run),
    onEnded({ type, serviceMs }, status): void {
      if (status !== 'completed') return;
      const past = seen.get(type) ?? { agents: 1, serviceMs: FIRST_GUESS_MS };
      seen.set(type, { agents: past.agents + 1, serviceMs: past.serviceMs + serviceMs });
    },
  };
}
