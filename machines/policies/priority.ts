import type { Policy } from './policy.ts';

/** The run with the highest `priority` goes first, and among equals the oldest. */
export const priority: Policy = { name: 'priority', rankRun: (run) => [-run.priority, run.order] };
