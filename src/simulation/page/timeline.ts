import * as Plot from '@observablehq/plot';
import { formatDuration } from '../../display.ts';
import type { Lane, Timeline } from './data.ts';
import { element, pickerOf, section, switchable, unitFor, WIDTH } from './elements.ts';

type Bar = Lane['spans'][number] & { row: number; lane: Lane };

const LANE_PX = 16;
const LABEL_CHARACTERS = 44;
const KINDS = {
  queued: ['queued', '#efb118'],
  model: ['model', '#4269d0'],
  tools: ['tools', '#3ca951'],
  children: ['waiting for children', '#c9ccd3'],
} as const;
const CRITICAL = ['critical path', '#e11d48'] as const;

export function timelineSection(timelines: Timeline[]): HTMLElement {
  return section(
    'Timeline',
    'One lane for each agent, under its parent.',
    ...switchable('Policy ', timelines, ({ name }) => name, viewOf),
  );
}

function viewOf({ caption, lanes }: Timeline): Element[] {
  const transcript = element('div', { id: 'transcript' });
  const picker = pickerOf(
    lanes.map(({ label }) => label.trim()),
    open,
  );
  function open(row: number): void {
    const passages = lanes[row]?.transcript ?? [];
    picker.selectedIndex = row;
    transcript.replaceChildren(
      ...passages.flatMap(({ heading, text }) => [element('h3', {}, heading), element('pre', {}, text)]),
    );
  }
  open(0);
  const reader = lanes[0]?.transcript ? [element('label', {}, 'Transcript of ', picker), transcript] : [];
  return [element('p', {}, caption), ...chartOf(lanes, open), ...reader];
}

/** The axis stays put while the lanes scroll. */
function chartOf(lanes: Lane[], onPick: (row: number) => void): Element[] {
  const bars = lanes.flatMap((lane, row) => lane.spans.map((span): Bar => ({ ...span, row, lane })));
  const endMs = bars.reduce((last, { to }) => Math.max(last, to), 1);
  const unit = unitFor(endMs);
  const frame = { width: WIDTH, marginLeft: 280, marginRight: 24, style: { fontSize: '11px' } };
  const x = { domain: [0, endMs / unit.ms], transform: (ms: number): number => ms / unit.ms };
  const colours = [...Object.values(KINDS), CRITICAL];
  const color = { domain: colours.map(([name]) => name), range: colours.map(([, colour]) => colour) };
  const body = Plot.plot({
    ...frame,
    height: LANE_PX * lanes.length,
    marginTop: 0,
    marginBottom: 0,
    x: { ...x, axis: null, grid: true },
    y: { domain: [0, lanes.length], reverse: true, axis: null },
    color,
    marks: marksOf(lanes, bars, frame.marginLeft),
  });
  body.addEventListener('click', (event) => {
    const { top, height } = body.getBoundingClientRect();
    onPick(Math.floor((lanes.length * ((event as MouseEvent).clientY - top)) / height));
  });
  const axis = Plot.plot({
    ...frame,
    height: 36,
    marginTop: 35,
    marginBottom: 0,
    x: { ...x, axis: 'top', label: unit.name },
  });
  return [
    Plot.legend({ color }),
    element('div', { className: 'lanes' }, element('div', { className: 'axis' }, axis), body),
  ];
}

function marksOf(lanes: Lane[], bars: Bar[], labelsPx: number): Plot.Markish[] {
  const band = (top: number, bottom: number): Plot.RectOptions => ({
    x1: 'from',
    x2: 'to',
    y1: ({ row }) => row + top,
    y2: ({ row }) => row + bottom,
  });
  return [
    Plot.rect(bars, {
      ...band(0.1, 0.75),
      fill: ({ kind }: Bar) => KINDS[kind][0],
      title: ({ lane, kind, from, to }: Bar) => `${lane.label.trim()}\n${KINDS[kind][0]}: ${formatDuration(to - from)}`,
    }),
    Plot.rect(
      bars.filter(({ isCritical }) => isCritical),
      { ...band(0.75, 1), fill: CRITICAL[1], className: 'critical' },
    ),
    Plot.text(lanes, {
      y: (_, row) => row + 0.5,
      text: labelOf,
      frameAnchor: 'left',
      dx: -labelsPx,
      className: 'labels',
    }),
  ];
}

function labelOf({ label, status }: Lane): string {
  const ending = status === 'completed' ? '' : ` (${status})`;
  const [letters, room] = [[...label], LABEL_CHARACTERS - ending.length];
  return (letters.length > room ? `${letters.slice(0, room - 1).join('')}…` : label) + ending;
}
