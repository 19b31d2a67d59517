import { deviation, max, mean, quantileSorted, sum } from 'd3-array';
import type { Demand } from './demand.ts';
import type { Scenario } from './scenario.ts';

/** What one trial came to, on its own clock. */
export interface Outcome {
  /** By run. */
  endedAt: number[];
  agents: number;
  unfinishedAgents: number;
  workMs: number;
  queuedMs: number;
  refusals: number;
  calls: number;
  rateLimited: number;
  costUsd: number;
}

/** A run's completion time counts from its arrival. */
export interface Measures {
  meanMs: number;
  medianMs: number;
  p95Ms: number;
  p99Ms: number;
  /** From the first arrival to the last ending. */
  makespanMs: number;
  /** The mean time that an agent waits for a slot, or for room on the model. */
  queueMs: number;
  /** The share of the slots' time in which agents work. */
  utilisation: number;
  /** Jain's index over each run's time alone divided by its completion time. It is 1 when all are slowed alike. */
  fairness: number;
  /** Delegations that a limit refused. */
  refusals: number;
  /** Answers of 429. */
  rateLimited: number;
  /** Agents that did not complete. */
  unfinished: number;
  calls: number;
  costUsd: number;
}

/** Means over the seeds, with 95% confidence intervals. One seed gives none. */
export type Summary = Measures & { intervals: Record<keyof Measures, [low: number, high: number]> | null };

/** Student's t for a two-sided 95%, from one degree of freedom up. */
const T_95 = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228];

export function emptyOutcome(): Outcome {
  const counts = { agents: 0, unfinishedAgents: 0, refusals: 0, calls: 0, rateLimited: 0 };
  return { endedAt: [], workMs: 0, queuedMs: 0, costUsd: 0, ...counts };
}

/** By run, on the workload's clock. */
export function completionsOf({ endedAt }: Outcome, { runs }: Scenario): number[] {
  return runs.map(({ arrivalMs }, index) => (endedAt[index] ?? 0) - arrivalMs);
}

export function measuresOf(outcome: Outcome, scenario: Scenario, demands: Demand[]): Measures {
  const { runs, limits } = scenario;
  const completions = completionsOf(outcome, scenario);
  const paces = completions.map((ms, index) => (ms > 0 ? Math.min(1, (demands[index]?.aloneMs ?? 0) / ms) : 1));
  const makespanMs = (max(outcome.endedAt) ?? 0) - (runs[0]?.arrivalMs ?? 0);
  completions.sort((a, b) => a - b);
  const quantile = (share: number): number => quantileSorted(completions, share) ?? 0;
  return {
    meanMs: mean(completions) ?? 0,
    medianMs: quantile(0.5),
    p95Ms: quantile(0.95),
    p99Ms: quantile(0.99),
    makespanMs,
    queueMs: outcome.queuedMs / outcome.agents,
    utilisation: outcome.workMs / (limits.maxConcurrent * makespanMs) || 0,
    fairness: sum(paces) ** 2 / (paces.length * sum(paces, (pace) => pace ** 2)) || 1,
    refusals: outcome.refusals,
    rateLimited: outcome.rateLimited,
    unfinished: outcome.unfinishedAgents,
    calls: outcome.calls,
    costUsd: outcome.costUsd,
  };
}

export function summaryOf(samples: Measures[]): Summary {
  const names = Object.keys(samples[0] ?? {}) as (keyof Measures)[];
  const freedom = samples.length - 1;
  const t = T_95[freedom - 1] ?? 1.96 + 2.4 / freedom + 3 / freedom ** 2;
  const columns = names.map((name) => {
    const values = samples.map((sample) => sample[name]);
    const [middle, half] = [mean(values) ?? 0, (t * (deviation(values) ?? 0)) / Math.sqrt(samples.length)];
    const round = (value: number): number => Number(value.toFixed(name.endsWith('Ms') ? 1 : 4));
    const highest = name === 'utilisation' || name === 'fairness' ? 1 : Infinity;
    return {
      name,
      middle: round(middle),
      interval: [Math.max(0, middle - half), Math.min(highest, middle + half)].map(round),
    };
  });
  return {
    ...Object.fromEntries(columns.map(({ name, middle }) => [name, middle])),
    intervals: freedom > 0 ? Object.fromEntries(columns.map(({ name, interval }) => [name, interval])) : null,
  } as Summary;
}
