import { quantileSorted, range } from 'd3-array';
import type { Track } from '../journal/tracks.ts';
import { type Lanes, lanesOf } from './lanes.ts';

const MOST = { lanes: 300, spans: 20_000 };
const CURVE_STEPS = 200;
/** Of more runs than this, a seed keeps as many evenly spaced ones. */
const KEPT_RUNS = 2000;

/** What a page draws of one row. It keeps no more of a trial than that. */
export class Sketch {
  /** Of the first seed's largest run. */
  timeline: (Lanes & { tookMs: number }) | undefined;
  readonly #completionsMs: number[] = [];

  add(completionsMs: number[], tracks: Track[]): void {
    const [root] = tracks;
    this.timeline ??= { ...lanesOf(tracks, MOST), tookMs: root ? root.to - root.from : 0 };
    this.#completionsMs.push(
      ...(completionsMs.length > KEPT_RUNS ? quantilesOf(completionsMs, KEPT_RUNS) : completionsMs),
    );
  }

  /** Completion times over all seeds, at each half percent from 0 to 100. */
  get quantilesMs(): number[] {
    return quantilesOf(this.#completionsMs, CURVE_STEPS).map(Math.round);
  }
}

function quantilesOf(values: number[], steps: number): number[] {
  const sorted = values.toSorted((a, b) => a - b);
  return range(steps + 1).map((step) => quantileSorted(sorted, step / steps) ?? 0);
}
