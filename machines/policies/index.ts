import { criticalPath } from './critical-path.ts';
import { depthFirst } from './depth-first.ts';
import { fairShare } from './fair-share.ts';
import { fifo } from './fifo.ts';
import { leastServed } from './least-served.ts';
import type { Policy, PolicySource } from './policy.ts';
import { priority } from './priority.ts';
import { runOrder } from './run-order.ts';
import { shortestRemaining } from './shortest-remaining.ts';

/** docs/scheduling.md has the results that it was chosen from. */
export const DEFAULT_POLICY = 'shortest-remaining';

export const POLICIES: ReadonlyMap<string, PolicySource> = new Map(
  [fifo, depthFirst, runOrder, priority, fairShare, leastServed, criticalPath, shortestRemaining].map((source) => [
    freshPolicy(source).name,
    source,
  ]),
);

export function freshPolicy(source: PolicySource): Policy {
  return typeof source === 'function' ? source() : source;
}
