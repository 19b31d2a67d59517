import type { Policy } from './policy.ts';

/** The oldest run goes first, as in Continuum (arXiv 2511.02230). */
export const runOrder: Policy = { name: 'run-order', rankRun: ({ order }) => order };
