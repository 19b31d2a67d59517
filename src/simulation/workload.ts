import { shuffler, sum } from 'd3-array';
import { randomExponential } from 'd3-random';
import { demandOf } from './demand.ts';
import type { Random } from './distributions.ts';
import type { Limits, ProviderModel, RunScript } from './scenario.ts';
import type { Size } from './size.ts';

/** What a sweep can change about the work itself. */
export interface Shape {
  runs?: number;
  load?: number;
  fanOut?: number;
}

export interface Workload {
  name: string;
  source: 'synthetic' | 'traces' | 'recorded';
  caveats?: string[];
  limits: Limits;
  provider: ProviderModel;
  /** What it lets a sweep change. */
  takes: (keyof Shape)[];
  /** Whether its runs arrive one after another. */
  isStream: boolean;
  expectedSize(shape: Shape): Size;
  /** In order of arrival. */
  draw(random: Random, shape: Shape): RunScript[];
}

type Unscheduled = Omit<RunScript, 'arrivalMs'>;

/** Puts runs in a random order, with these gaps between them. */
export function arriving(runs: Unscheduled[], random: Random, gapMs: () => number): RunScript[] {
  let nextMs = 0;
  return shuffler(random)([...runs]).map(({ priority, root }) => {
    const arrivalMs = nextMs;
    nextMs += gapMs();
    return { arrivalMs, priority, root };
  });
}

/**
 * Gaps for Poisson arrivals at a share of the tightest limit. It is the workload's own limit, so that a sweep of
 * concurrency keeps the same arrivals.
 */
export function gapsAtLoad(
  load: number,
  runs: Unscheduled[],
  { limits, provider }: Pick<Workload, 'limits' | 'provider'>,
  random: Random,
): () => number {
  const demands = runs.map(({ root }) => demandOf(root, provider));
  const busyMs = Math.max(
    sum(demands, ({ slotMs }) => slotMs) / limits.maxConcurrent,
    sum(demands, ({ modelMs }) => modelMs) / provider.capacity,
    (60_000 * sum(demands, ({ calls }) => calls)) / provider.requestsPerMinute,
    (60_000 * sum(demands, ({ uncachedTokens }) => uncachedTokens)) / provider.tokensPerMinute,
  );
  return randomExponential.source(random)((load * runs.length) / busyMs);
}
