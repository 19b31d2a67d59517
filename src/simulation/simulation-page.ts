import { formatDuration } from '../display.ts';
import { type Row, runExperiment, type Simulation, type SimulationOptions } from './experiment.ts';
import { lanesOf, omissionOf, pageOf } from './html.ts';
import { loadWorkload } from './load-workload.ts';
import type { SweepChart, Timeline } from './page/data.ts';
import { dashed, type Knob } from './sweep.ts';
import { notesOn, tableOf } from './tables.ts';
import type { Workload } from './workload.ts';

const MAX_LANES = 300;
const LOADS = [0.3, 0.5, 0.7, 0.8, 0.9];

/** Runs the simulation, and draws it. Unless some knob is swept, it also sweeps the load, or else the concurrency. */
export async function simulationPage(options: SimulationOptions): Promise<{ simulation: Simulation; html: string }> {
  const workload = loadWorkload(options);
  const detailed = await runExperiment(workload, options, true);
  const first = detailed.policies.filter(({ at }) => at === detailed.policies[0]?.at);
  const place = Object.entries(first[0]?.at ?? {})
    .map(([knob, value]) => `, at ${dashed(knob)} ${value}`)
    .join('');
  const isSwept = first.length < detailed.policies.length;
  const sweep = { ...options.sweep, ...usualSweepOf(workload) };
  const swept = isSwept
    ? detailed
    : await runExperiment(workload, { ...options, live: false, seeds: detailed.seeds.length, sweep }, false);
  const html = pageOf({
    title: `Scheduling policies on ${detailed.workload}`,
    notes: notesOn(detailed),
    table: tableOf(detailed, () => true),
    curves: {
      caption: `The share of runs that complete within a given time of their arrival${place}.`,
      series: first.map(({ name, details }) => ({ name, quantilesMs: details?.quantilesMs ?? [] })),
    },
    sweeps: chartsOf(swept.policies),
    timelines: first.map((row) => timelineOf(row, place)),
  });
  return { simulation: { ...detailed, policies: detailed.policies.map(({ details: _, ...row }) => row) }, html };
}

function usualSweepOf({ isStream, limits }: Workload): Partial<Record<Knob, number[]>> {
  return isStream
    ? { load: LOADS }
    : { maxConcurrent: [0.25, 0.5, 1, 2, 4].map((factor) => Math.ceil(factor * limits.maxConcurrent)) };
}

/** One for each knob that varies, with the others at their first values. */
function chartsOf(rows: Row[]): SweepChart[] {
  const origin = rows[0]?.at ?? {};
  const knobs = Object.keys(origin) as Knob[];
  return knobs
    .filter((knob) => rows.some(({ at }) => at[knob] !== origin[knob]))
    .map((knob) => ({
      knob: dashed(knob),
      points: rows
        .filter(({ at }) => knobs.every((other) => other === knob || at[other] === origin[other]))
        .map(({ name, at, meanMs, intervals }) => {
          const [lowMs, highMs] = intervals?.meanMs ?? [meanMs, meanMs];
          return { name, value: at[knob] ?? 0, meanMs, lowMs, highMs };
        }),
    }));
}

function timelineOf({ name, details }: Row, place: string): Timeline {
  const { tracks = [], speed = 1 } = details ?? {};
  const lanes = lanesOf(tracks, MAX_LANES, speed);
  const took = formatDuration(lanes[0]?.spans.at(-1)?.to ?? 0);
  return {
    name,
    caption: `The first seed's largest run${place}, which took ${took}.${omissionOf(lanes, tracks)}`,
    lanes,
  };
}
