import { groups, range } from 'd3-array';
import { formatDuration } from '../display.ts';
import { prepareExperiment, type Row, type Simulation, type SimulationOptions } from './experiment.ts';
import { pageOf } from './html.ts';
import { loadWorkload } from './load-workload.ts';
import type { SweepChart, Timeline } from './page/data.ts';
import { Sketch } from './sketch.ts';
import { axesOf, dashed, type Knob, type Point, type Sweep } from './sweep.ts';
import { notesOn, tableOf } from './tables.ts';
import type { Workload } from './workload.ts';

const MAX_DRAWN_ROWS = 45;
const USUAL_SEEDS = 5;
const FACTORS = [0.25, 0.5, 1, 2, 4];
const LOADS = [0.3, 0.5, 0.7, 0.8, 0.9];

/** Runs the simulation, and draws it. Unless some knob is swept, it also sweeps the load, or else the concurrency. */
export async function simulationPage(options: SimulationOptions): Promise<{ simulation: Simulation; html: string }> {
  const workload = loadWorkload(options);
  const play = await prepareExperiment(workload, options);
  const isSwept = axesOf(options.sweep ?? {}, workload).some(([, values]) => values.length > 1);
  const playUsual = isSwept ? undefined : await prepareExperiment(workload, usualSweepOf(workload, options));
  const sketches = range(MAX_DRAWN_ROWS).map(() => new Sketch());
  const simulation = await play(sketches);
  const drawn = simulation.policies
    .slice(0, MAX_DRAWN_ROWS)
    .map(({ name, at }, index) => ({ name, at, sketch: sketches[index] as Sketch }));
  const html = pageOf({
    title: `Scheduling policies on ${simulation.workload}`,
    notes: notesOn(simulation),
    table: tableOf(simulation, () => true),
    curves: groups(drawn, ({ at }) => at).map(([at, rows]) => ({
      place: placeOf(at),
      series: rows.map(({ name, sketch }) => ({ name, quantilesMs: sketch.quantilesMs })),
    })),
    sweeps: chartsOf(((await playUsual?.()) ?? simulation).policies),
    timelines: drawn.map(({ name, at, sketch }) => timelineOf(name, at, sketch)),
  });
  return { simulation, html };
}

function usualSweepOf(workload: Workload, options: SimulationOptions): SimulationOptions {
  const given = Object.fromEntries(axesOf(options.sweep ?? {}, workload));
  const [slots = workload.limits.maxConcurrent] = given.maxConcurrent ?? [];
  const usual: Sweep = workload.isStream
    ? { load: LOADS }
    : { maxConcurrent: FACTORS.map((each) => Math.ceil(each * slots)) };
  const seeds = Math.min(options.seeds ?? USUAL_SEEDS, USUAL_SEEDS);
  return { ...options, live: false, speed: undefined, seeds, sweep: { ...given, ...usual } };
}

function placeOf(at: Point): string {
  return Object.entries(at)
    .map(([knob, value]) => `${dashed(knob)} ${value}`)
    .join(', ');
}

/** One for each knob that varies, with the others at their first values. */
function chartsOf(rows: Row[]): SweepChart[] {
  const origin = rows[0]?.at ?? {};
  const knobs = Object.keys(origin) as Knob[];
  return knobs
    .filter((knob) => rows.some(({ at }) => at[knob] !== origin[knob]))
    .map((knob) => ({
      knob: dashed(knob),
      place: placeOf(Object.fromEntries(Object.entries(origin).filter(([other]) => other !== knob))),
      points: rows
        .filter(({ at }) => knobs.every((other) => other === knob || at[other] === origin[other]))
        .map(({ name, at, meanMs, intervals }) => {
          const [lowMs, highMs] = intervals?.meanMs ?? [meanMs, meanMs];
          return { name, value: at[knob] ?? 0, meanMs, lowMs, highMs };
        }),
    }));
}

function timelineOf(name: string, at: Point, { timeline }: Sketch): Timeline {
  const { lanes = [], omissions = '', tookMs = 0 } = timeline ?? {};
  return {
    name: [name, placeOf(at)].filter(Boolean).join(', at '),
    caption: `The first seed's largest run, which took ${formatDuration(tookMs)}.${omissions}`,
    lanes,
  };
}
