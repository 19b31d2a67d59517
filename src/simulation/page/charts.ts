import * as Plot from '@observablehq/plot';
import { formatDuration } from '../../display.ts';
import type { Curves, PageData, SweepChart } from './data.ts';
import { element, section, switchable, unitFor, WIDTH } from './elements.ts';

const FRAME = {
  width: WIDTH,
  height: 380,
  marginLeft: 56,
  marginTop: 32,
  marginBottom: 44,
  style: { fontSize: '12px' },
  grid: true,
};

export function resultsTable({ head, rows, labels }: NonNullable<PageData['table']>): HTMLElement {
  const row = (tag: 'th' | 'td', cells: string[]): HTMLElement =>
    element(
      'tr',
      {},
      ...cells.map((cell, column) => element(tag, { className: column < labels ? '' : 'figure' }, cell)),
    );
  const body = element('tbody', {}, ...rows.map((cells) => row('td', cells)));
  return element('div', { className: 'wide' }, element('table', {}, element('thead', {}, row('th', head)), body));
}

export function completionCurves(all: Curves[]): HTMLElement {
  const views = switchable(
    'At ',
    all,
    ({ place }) => place,
    (curves) => [curvesChart(curves)],
  );
  return section(
    'Completion curves',
    'The share of runs that complete within a given time of their arrival.',
    ...views,
  );
}

function curvesChart({ series }: Curves): Element {
  const points = series.flatMap(({ name, quantilesMs }) =>
    quantilesMs.map((ms, step) => ({ name, ms: Math.max(1, ms), share: step / (quantilesMs.length - 1) })),
  );
  const unit = unitFor(Math.max(...points.map(({ ms }) => ms)));
  return Plot.plot({
    ...FRAME,
    x: { type: 'log', label: `Completion time, in ${unit.name}`, tickFormat: '~g' },
    y: { label: 'Runs completed, in %', percent: true },
    color: { legend: true, domain: series.map(({ name }) => name) },
    marks: [
      Plot.line(points, {
        x: ({ ms }) => ms / unit.ms,
        y: 'share',
        stroke: 'name',
        title: ({ name, ms, share }) => `${name}\n${(100 * share).toFixed(1)}% within ${formatDuration(ms)}`,
        tip: true,
      }),
    ],
  });
}

export function latencyChart({ knob, place, points }: SweepChart): HTMLElement {
  const unit = unitFor(Math.max(...points.map(({ meanMs }) => meanMs)));
  const sorted = points.toSorted((a, b) => a.value - b.value);
  const chart = Plot.plot({
    ...FRAME,
    x: { label: knob, inset: 12, ticks: [...new Set(sorted.map(({ value }) => value))], tickFormat: '~g' },
    y: { label: `Mean completion time, in ${unit.name}`, zero: true, transform: (ms) => ms / unit.ms },
    color: { legend: true, domain: [...new Set(points.map(({ name }) => name))] },
    marks: [
      Plot.areaY(sorted, { x: 'value', y1: 'lowMs', y2: 'highMs', z: 'name', fill: 'name', fillOpacity: 0.06 }),
      Plot.line(sorted, {
        x: 'value',
        y: 'meanMs',
        stroke: 'name',
        marker: 'dot',
        title: ({ name, value, meanMs }) => `${name}\n${formatDuration(meanMs)} at ${value}`,
        tip: true,
      }),
    ],
  });
  return section(
    `Latency against ${knob}`,
    `${place && `At ${place}. `}The bands are 95% confidence intervals, where there are several seeds.`,
    chart,
  );
}
