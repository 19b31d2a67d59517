import { csvFormatRows } from 'd3-dsv';
import { formatCost, formatDuration, plural } from '../display.ts';
import type { Row, Simulation } from './experiment.ts';
import type { Measures, Summary } from './measures.ts';
import { dashed } from './sweep.ts';

interface Table {
  head: string[];
  rows: string[][];
  /** How many columns hold labels. The rest hold figures. */
  labels: number;
}

const count = (value: number): string => String(Math.round(value));

/** Those marked optional are left out while they are zero throughout. */
const COLUMNS: [measure: keyof Measures, head: string, format: (value: number) => string, isOptional?: true][] = [
  ['meanMs', 'MEAN', formatDuration],
  ['medianMs', 'MEDIAN', formatDuration],
  ['p95Ms', 'P95', formatDuration],
  ['p99Ms', 'P99', formatDuration],
  ['makespanMs', 'MAKESPAN', formatDuration],
  ['queueMs', 'QUEUE', formatDuration],
  ['utilisation', 'UTIL', (share) => `${Math.round(100 * share)}%`],
  ['fairness', 'FAIR', (index) => index.toFixed(2)],
  ['refusals', 'REFUSED', count],
  ['rateLimited', '429S', count, true],
  ['unfinished', 'UNFINISHED', count, true],
  ['costUsd', 'COST', formatCost],
];

/** `withIntervals` names the measures that show theirs. */
export function tableOf({ policies }: Simulation, withIntervals: (measure: keyof Measures) => boolean): Table {
  const lines = policies.flatMap(linesOf);
  const knobs = Object.keys(policies[0]?.at ?? {});
  const columns = COLUMNS.filter(([name, , , isOptional]) => !isOptional || lines.some((line) => line[name] > 0));
  const cellOf = (line: Summary, [name, , format]: (typeof COLUMNS)[number]): string => {
    const [low, high] = (withIntervals(name) && line.intervals?.[name]) || [];
    // One end may have been clipped to what the measure can be.
    const half = low === undefined || high === undefined ? undefined : Math.max(line[name] - low, high - line[name]);
    const margin = half === undefined || line[name] === 0 ? '' : ` ±${Math.round((100 * half) / line[name])}%`;
    return format(line[name]) + margin;
  };
  return {
    head: [...knobs.map((knob) => dashed(knob).toUpperCase()), 'POLICY', ...columns.map(([, head]) => head)],
    rows: lines.map((line) => [
      ...Object.values(line.at).map(String),
      line.isLive ? `${line.name}, live` : line.name,
      ...columns.map((column) => cellOf(line, column)),
    ]),
    labels: knobs.length + 1,
  };
}

/** What a reader has to know about the figures. */
export function notesOn({ workload, source, caveats, seeds, policies, default: usual }: Simulation): string[] {
  const sources = {
    synthetic: 'a synthetic workload',
    traces: 'traced conversations, with synthetic arrivals',
    recorded: 'a recorded run, with its own times',
  };
  const speed = policies.find(({ live }) => live)?.live?.speed;
  return [
    `Simulated: ${workload} is ${sources[source]}. No model was called.`,
    ...caveats,
    seeds.length > 1
      ? `Means of ${plural(seeds.length, 'seed')} from ${seeds[0]}; ± is the 95% confidence interval.`
      : `Seed ${seeds[0]}. Confidence intervals need two seeds or more.`,
    `The default policy is ${usual}.`,
    ...(speed ? [`Live rows ran on real threads at ${speed} times the speed, and their times are scaled back.`] : []),
  ];
}

export function toCsv({ policies }: Simulation): string {
  const measures = [...COLUMNS.map(([name]) => name), 'calls' as const];
  const head = [
    ...Object.keys(policies[0]?.at ?? {}),
    'policy',
    'live',
    ...measures.flatMap((name) => [name, `${name}Low`, `${name}High`]),
  ];
  const rows = policies.flatMap(linesOf).map((line) => [
    ...Object.values(line.at),
    // A spreadsheet would take a name with such a start for a formula.
    line.name.replace(/^[\s=+\-@]/, "'$&"),
    line.isLive,
    ...measures.flatMap((name) => [line[name], ...(line.intervals?.[name] ?? ['', ''])]),
  ]);
  return csvFormatRows([head, ...rows.map((row) => row.map(String))]);
}

function linesOf(row: Row): (Row & { isLive: boolean })[] {
  return [{ ...row, isLive: false }, ...(row.live ? [{ ...row, ...row.live, isLive: true }] : [])];
}
