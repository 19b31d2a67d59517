import { hash } from 'node:crypto';
import { max, maxIndex, quantileSorted, range, sum } from 'd3-array';
import { randomLcg } from 'd3-random';
import { DEFAULT_POLICY, POLICIES } from '../../machines/policies/index.ts';
import type { Policy, PolicySource } from '../../machines/policies/policy.ts';
import { loadPolicy } from '../engine/policies.ts';
import { misuse } from '../errors.ts';
import type { Track } from '../journal/tracks.ts';
import { CLAIRVOYANT, clairvoyant } from './clairvoyant.ts';
import { type Demand, demandOf } from './demand.ts';
import { loadWorkload, type WorkloadChoice } from './load-workload.ts';
import { completionsOf, type Measures, measuresOf, type Summary, summaryOf } from './measures.ts';
import type { Scenario } from './scenario.ts';
import { axesOf, type Point, pointsOf, type Sweep, settingAt } from './sweep.ts';
import { Trial } from './trial.ts';
import { MAX_TRIAL_CALLS, type Workload } from './workload.ts';

export interface SimulationOptions extends WorkloadChoice {
  /** As the engine's option, or `clairvoyant`. The default is all built-in ones. */
  policies?: (string | PolicySource)[];
  /** The first seed. @default 1 */
  seed?: number;
  /** How many. @default 5, or 1 with `live` */
  seeds?: number;
  /** Every combination of these values is tried. */
  sweep?: Sweep;
  /** Also plays each trial on the real engine, against a scripted model on loopback. */
  live?: boolean;
  /** How many times faster than life live trials are played. By default, a turn takes about 200 ms. */
  speed?: number;
  onProgress?(done: number, total: number): void;
  /** Before each live trial, with how long it should take. */
  onLive?(expectedMs: number): void;
}

/** One policy at one point of the sweep. */
export interface Row extends Summary {
  name: string;
  at: Point;
  live?: Summary & { speed: number };
  /** Only for a page. */
  details?: {
    /** Completion times over all seeds, at each half percent from 0 to 100. */
    quantilesMs: number[];
    /** The first seed's largest run. */
    tracks: Track[];
  };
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

interface Contender {
  name: string;
  /** Absent for the one that cannot run live. */
  createPolicy: (() => Policy) | undefined;
}

const MAX_TRIALS = 5000;
const MAX_CALLS = 200_000_000;
/** A live trial is slowed until the engine's own work is a small part of it. */
const LIVE = { leastMs: 10_000, leastTurnMs: 200, turnMsPerSlot: 6 };

/** Rejects with a `TroupeError` at a bad workload, sweep or policy. Without `live`, the same options give the same result. */
export async function simulate(options: SimulationOptions): Promise<Simulation> {
  return (await prepareExperiment(loadWorkload(options), options, false))();
}

/** All that can be refused is, before the function that runs it is handed back. */
export async function prepareExperiment(
  workload: Workload,
  options: SimulationOptions,
  details: boolean,
): Promise<() => Promise<Simulation>> {
  const { seed = 1, seeds: count = options.live ? 1 : 5, sweep = {}, onProgress } = options;
  checkNumbers(seed, count, options.speed);
  if (options.speed && !options.live) throw misuse('The speed is that of live trials. Add --live.');
  const contenders = await contendersOf(options);
  const axes = axesOf(sweep, workload);
  const trials = axes.reduce((product, [, values]) => product * values.length, count * contenders.length);
  if (trials > MAX_TRIALS)
    throw misuse(`That is ${trials} trials, and the most is ${MAX_TRIALS}. Use fewer values, policies or seeds.`);
  const points = pointsOf(axes);
  checkSize(
    points.map((point) => workload.expectedCalls(settingAt(point, workload).shape)),
    trials / points.length,
  );

  const seeds = range(count).map((index) => seed + index);
  return async () => {
    const rows: Row[] = [];
    let done = 0;
    for (const at of points) {
      const series = contenders.map((contender) => new Series(contender, { ...options, details }));
      for (const each of seeds) {
        const scenario = scenarioOf(workload, at, each);
        const demands = scenario.runs.map(({ root }) => demandOf(root, scenario.provider));
        const speed = options.live ? (options.speed ?? liveSpeedOf(scenario, demands)) : undefined;
        const [aloneMs, largest] = [demands.map((demand) => demand.aloneMs), maxIndex(demands, ({ calls }) => calls)];
        for (const one of series) {
          await one.play(scenario, aloneMs, largest, speed);
          onProgress?.(++done, trials);
        }
      }
      rows.push(...series.map((one) => one.rowAt(at)));
    }
    const { name, source, caveats = [] } = workload;
    return { workload: name, source, caveats, seeds, default: DEFAULT_POLICY, policies: rows };
  };
}

/** One policy's trials at one point. */
class Series {
  readonly #simulated: Measures[] = [];
  readonly #live: Measures[] = [];
  readonly #completions: number[][] = [];
  #tracks: Track[] | undefined;
  #speed = 1;

  constructor(
    readonly contender: Contender,
    readonly options: SimulationOptions & { details: boolean },
  ) {}

  /** With a speed, it is played live too. */
  async play(scenario: Scenario, aloneMs: number[], largest: number, speed: number | undefined): Promise<void> {
    const [{ createPolicy }, { details }] = [this.contender, this.options];
    const watched = details && !this.#tracks ? largest : undefined;
    const trial = new Trial(scenario, createPolicy ?? ((scriptOf) => clairvoyant(scenario, scriptOf)), watched);
    const outcome = trial.play();
    this.#simulated.push(measuresOf(outcome, scenario, aloneMs));
    this.#tracks ??= trial.tracks;
    if (details) this.#completions.push(completionsOf(outcome, scenario));
    if (!speed || !createPolicy) return;
    this.#speed = speed;
    this.options.onLive?.((max(outcome.endedAt) ?? 0) / speed);
    const { playLive } = await import('./live.ts');
    this.#live.push(measuresOf(await playLive(scenario, createPolicy, speed), scenario, aloneMs));
  }

  rowAt(at: Point): Row {
    const sorted = this.#completions.flat().sort((a, b) => a - b);
    const quantilesMs = range(201).map((step) => Math.round(quantileSorted(sorted, step / 200) ?? 0));
    return {
      name: this.contender.name,
      at,
      ...summaryOf(this.#simulated),
      ...(this.#live.length > 0 && { live: { ...summaryOf(this.#live), speed: this.#speed } }),
      ...(this.options.details && { details: { quantilesMs, tracks: this.#tracks ?? [] } }),
    };
  }
}

async function contendersOf({ policies, live, cwd = process.cwd() }: SimulationOptions): Promise<Contender[]> {
  const asked = policies ?? (live ? ['default'] : [...POLICIES.keys(), CLAIRVOYANT]);
  if (!Array.isArray(asked) || asked.length === 0) throw misuse('Name at least one policy.');
  const contenders: Contender[] = [];
  for (const given of asked) {
    const createPolicy = given === CLAIRVOYANT ? undefined : await loadPolicy(given, cwd);
    const name = given === 'default' ? given : (createPolicy?.().name ?? CLAIRVOYANT);
    const namesakes = contenders.filter((other) => other.name.replace(/ \(\d+\)$/, '') === name).length;
    contenders.push({ name: namesakes > 0 ? `${name} (${namesakes + 1})` : name, createPolicy });
  }
  return contenders;
}

function scenarioOf(workload: Workload, at: Point, given: number): Scenario {
  const { limits, provider, shape } = settingAt(at, workload);
  // The generator's streams for neighbouring seeds are alike.
  const seed = Number.parseInt(hash('sha1', String(given)).slice(0, 8), 16);
  return { limits, provider, seed, runs: workload.draw(randomLcg(seed), shape) };
}

function liveSpeedOf({ runs, limits }: Scenario, demands: Demand[]): number {
  const turnMs = sum(demands, ({ slotMs }) => slotMs) / sum(demands, ({ calls }) => calls);
  const endMs = max(runs, ({ arrivalMs }, index) => arrivalMs + (demands[index]?.aloneMs ?? 0)) ?? 0;
  const leastTurnMs = Math.max(LIVE.leastTurnMs, LIVE.turnMsPerSlot * limits.maxConcurrent);
  return Math.max(1, Math.floor(Math.min(turnMs / leastTurnMs, endMs / LIVE.leastMs)) || 1);
}

function checkNumbers(seed: number, count: number, speed = 1): void {
  if (!Number.isSafeInteger(seed) || seed < 0) throw misuse('The seed must be a whole number from 0 up.');
  if (!Number.isSafeInteger(count) || count < 1) throw misuse('The number of seeds must be a whole number from 1 up.');
  if (!(speed > 0 && speed < Infinity)) throw misuse('The speed must be a number above 0.');
}

function checkSize(callsByPoint: number[], trialsEach: number): void {
  const tooMany = (what: string, calls: number, most: number): void => {
    if (!(calls <= most))
      throw misuse(`${what} would make about ${calls.toPrecision(2)} model calls, and the most is ${most}.`);
  };
  tooMany('One trial', Math.max(...callsByPoint), MAX_TRIAL_CALLS);
  tooMany('These trials', trialsEach * sum(callsByPoint), MAX_CALLS);
}
