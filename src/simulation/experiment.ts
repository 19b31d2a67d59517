import { hash } from 'node:crypto';
import { range } from 'd3-array';
import { randomLcg } from 'd3-random';
import { DEFAULT_POLICY } from '../../machines/policies/index.ts';
import type { PolicySource } from '../../machines/policies/policy.ts';
import { misuse } from '../errors.ts';
import { ALL_POLICIES, contendersOf } from './contenders.ts';
import { demandOf } from './demand.ts';
import { loadWorkload, type WorkloadChoice } from './load-workload.ts';
import type { Scenario } from './scenario.ts';
import { type Figures, type LiveOptions, Series } from './series.ts';
import { checkSizes } from './size.ts';
import type { Sketch } from './sketch.ts';
import { axesOf, type Point, pointsOf, type Sweep, settingAt } from './sweep.ts';
import type { Workload } from './workload.ts';

export interface SimulationOptions extends WorkloadChoice, LiveOptions {
  /** As the engine's option, or `clairvoyant`. The default is all built-in ones. */
  policies?: (string | PolicySource)[];
  /** The first seed. @default 1 */
  seed?: number;
  /** How many. @default 5, or 1 with `live` */
  seeds?: number;
  /** Every combination of these values is tried. */
  sweep?: Sweep;
  onProgress?(done: number, total: number): void;
}

/** One policy at one point of the sweep. */
export interface Row extends Figures {
  name: string;
  at: Point;
}

export interface Simulation {
  workload: string;
  source: Workload['source'];
  /** What the workload assumes or leaves out. */
  caveats: string[];
  seeds: number[];
  /** The name of the default policy. */
  default: string;
  /** In the order asked, for each point of the sweep in turn. */
  policies: Row[];
}

const MAX_TRIALS = 5000;

/** Rejects with a `TroupeError` at a bad workload, sweep or policy. Without `live`, the same options give the same result. */
export async function simulate(options: SimulationOptions): Promise<Simulation> {
  return (await prepareExperiment(loadWorkload(options), options))();
}

/** All that can be refused is, before the function that runs it is handed back. That fills a sketch for each of the first rows. */
export async function prepareExperiment(
  workload: Workload,
  options: SimulationOptions,
): Promise<(sketches?: Sketch[]) => Promise<Simulation>> {
  const { seed = 1, seeds: count = options.live ? 1 : 5, sweep = {}, onProgress } = options;
  checkNumbers(seed, count, options.speed);
  if (options.speed && !options.live) throw misuse('The speed is that of live trials. Add --live.');
  const contenders = await contendersOf(options.policies ?? (options.live ? ['default'] : ALL_POLICIES), options.cwd);
  const axes = axesOf(sweep, workload);
  const trials = axes.reduce((product, [, values]) => product * values.length, count * contenders.length);
  if (trials > MAX_TRIALS)
    throw misuse(`That is ${trials} trials, and the most is ${MAX_TRIALS}. Use fewer values, policies or seeds.`);
  const points = pointsOf(axes);
  const sizes = points.map((point) => workload.expectedSize(settingAt(point, workload).shape));
  checkSizes(sizes, trials / points.length);

  const seeds = range(count).map((index) => seed + index);
  return async (sketches = []) => {
    const rows: Row[] = [];
    let done = 0;
    for (const at of points) {
      const series = contenders.map((contender, index) => new Series(contender, sketches[rows.length + index]));
      for (const each of seeds) {
        const scenario = scenarioOf(workload, at, each);
        const demands = scenario.runs.map(({ root }) => demandOf(root, scenario.provider));
        for (const one of series) {
          await one.play(scenario, demands, options);
          onProgress?.(++done, trials);
        }
      }
      rows.push(...series.map(({ contender, figures }) => ({ name: contender.name, at, ...figures })));
    }
    const { name, source, caveats = [] } = workload;
    return { workload: name, source, caveats, seeds, default: DEFAULT_POLICY, policies: rows };
  };
}

function scenarioOf(workload: Workload, at: Point, given: number): Scenario {
  const { limits, provider, shape } = settingAt(at, workload);
  // The generator's streams for neighbouring seeds are alike.
  const seed = Number.parseInt(hash('sha1', String(given)).slice(0, 8), 16);
  return { limits, provider, seed, runs: workload.draw(randomLcg(seed), shape) };
}

function checkNumbers(seed: number, count: number, speed = 1): void {
  if (!Number.isSafeInteger(seed) || seed < 0) throw misuse('The seed must be a whole number from 0 up.');
  if (!Number.isSafeInteger(count) || count < 1) throw misuse('The number of seeds must be a whole number from 1 up.');
  if (!(speed > 0 && speed < Infinity)) throw misuse('The speed must be a number above 0.');
}
