import type { Policy } from './policy.ts';

/**
 * The run that has had the least model time goes first: PLAS, from Autellix (arXiv 2502.13965). Waiting counts against
 * service, so a run whose wait outgrows its service is ahead of any newcomer.
 */
export const leastServed: Policy = {
  name: 'least-served',
  rankRun: ({ waitingSince, serviceMs }) => waitingSince + serviceMs,
};
