import { max, sum } from 'd3-array';
import { TroupeError } from '../errors.ts';

/** Of one trial's work, all of which is in memory at once. */
export interface Size {
  calls: number;
  agents: number;
}

export const MAX_TRIAL: Size = { calls: 2_000_000, agents: 250_000 };
const MAX_CALLS = 200_000_000;

/** Before anything is drawn. Each size is played `trialsEach` times. */
export function checkSizes(expected: Size[], trialsEach: number): void {
  const largest = (what: keyof Size): number => max(expected, (size) => size[what]) ?? Infinity;
  checkAmount('One trial would make about', largest('calls'), 'model calls', MAX_TRIAL.calls);
  checkAmount('One trial would have about', largest('agents'), 'agents', MAX_TRIAL.agents);
  checkAmount(
    'These trials would make about',
    trialsEach * sum(expected, ({ calls }) => calls),
    'model calls',
    MAX_CALLS,
  );
}

/** A heavy tail can pass a limit that its mean keeps. */
export function checkDrawn({ calls, agents }: Size): void {
  checkAmount('This seed draws at least', calls, 'model calls', MAX_TRIAL.calls);
  checkAmount('This seed draws at least', agents, 'agents', MAX_TRIAL.agents);
}

export function checkAmount(opening: string, amount: number, unit: string, most: number): void {
  if (amount <= most) return;
  const figure = (value: number): string => value.toLocaleString('en', { maximumFractionDigits: 0 });
  const shown = amount < 1e12 ? figure(amount) : amount.toPrecision(2);
  throw new TroupeError('INVALID_WORKLOAD', `${opening} ${shown} ${unit}, and the most is ${figure(most)}.`);
}
