import type { Policy } from './policy.ts';

/** First come, first served. */
export const fifo: Policy = { name: 'fifo', rankAgent: ({ waitingSince }) => waitingSince };
