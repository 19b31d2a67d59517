import type { Policy } from './policy.ts';

/** Like `least-served`, but only a run's longest chain of calls counts: ATLAS, from Autellix (arXiv 2502.13965). */
export const criticalPath: Policy = {
  name: 'critical-path',
  rankRun: ({ waitingSince, pathMs }) => waitingSince + pathMs,
};
