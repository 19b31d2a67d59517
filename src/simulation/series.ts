import { max, maxIndex, sum } from 'd3-array';
import { clairvoyant } from './clairvoyant.ts';
import type { Contender } from './contenders.ts';
import type { Demand } from './demand.ts';
import { completionsOf, type Measures, measuresOf, type Summary, summaryOf } from './measures.ts';
import type { Scenario } from './scenario.ts';
import type { Sketch } from './sketch.ts';
import { Trial } from './trial.ts';

export interface LiveOptions {
  /** Also plays each trial on the real engine, against a scripted model on loopback. */
  live?: boolean;
  /** How many times faster than life live trials are played. By default, a turn takes about 200 ms. */
  speed?: number;
  /** Before each live trial, with how long it should take. */
  onLive?(expectedMs: number): void;
}

export type Figures = Summary & { live?: Summary & { speed: number } };

/** A live trial is slowed until the engine's own work is a small part of it. */
const LIVE = { leastMs: 10_000, leastTurnMs: 200, turnMsPerSlot: 6 };

/** One policy's trials at one point. */
export class Series {
  readonly #simulated: Measures[] = [];
  readonly #live: Measures[] = [];
  #speed = 1;

  constructor(
    readonly contender: Contender,
    readonly sketch: Sketch | undefined,
  ) {}

  /** `demands` are by run. */
  async play(scenario: Scenario, demands: Demand[], { live, speed, onLive }: LiveOptions): Promise<void> {
    const [{ createPolicy }, { sketch }] = [this.contender, this];
    const watched = sketch && !sketch.timeline ? maxIndex(demands, ({ calls }) => calls) : undefined;
    const trial = new Trial(scenario, createPolicy ?? ((scriptOf) => clairvoyant(scenario, scriptOf)), watched);
    const outcome = trial.play();
    this.#simulated.push(measuresOf(outcome, scenario, demands));
    sketch?.add(completionsOf(outcome, scenario), trial.tracks);
    if (!live || !createPolicy) return;
    this.#speed = speed ?? liveSpeedOf(scenario, demands);
    onLive?.((max(outcome.endedAt) ?? 0) / this.#speed);
    const { playLive } = await import('./live.ts');
    this.#live.push(measuresOf(await playLive(scenario, createPolicy, this.#speed), scenario, demands));
  }

  get figures(): Figures {
    const live = this.#live.length > 0 && { live: { ...summaryOf(this.#live), speed: this.#speed } };
    return { ...summaryOf(this.#simulated), ...live };
  }
}

function liveSpeedOf({ runs, limits }: Scenario, demands: Demand[]): number {
  const turnMs = sum(demands, ({ slotMs }) => slotMs) / sum(demands, ({ calls }) => calls);
  const endMs = max(runs, ({ arrivalMs }, index) => arrivalMs + (demands[index]?.aloneMs ?? 0)) ?? 0;
  const leastTurnMs = Math.max(LIVE.leastTurnMs, LIVE.turnMsPerSlot * limits.maxConcurrent);
  return Math.max(1, Math.floor(Math.min(turnMs / leastTurnMs, endMs / LIVE.leastMs)) || 1);
}
