import { styleText } from 'node:util';
import {
  type AgentSnapshot,
  formatDuration,
  formatTokens,
  labelOf,
  oneLine,
  plural,
  type RunSnapshot,
  totalTokens,
} from '../index.ts';
import { dotted } from '../presentation/phrases.ts';
import { fit } from './cells.ts';
import { inTreeOrder } from './terminal-text.ts';

export interface Viewport {
  columns: number;
  rows: number;
  colours: boolean;
  redact(text: string): string;
}

export type Colour = 'gray' | 'cyan' | 'yellow' | 'green' | 'red';

/** When rows are short, those of a lower `rank` are kept. */
export const LOOKS: Record<AgentSnapshot['state'], { word: string; colour: Colour; rank: number }> = {
  waitingForApproval: { word: 'asking', colour: 'yellow', rank: 0 },
  waitingForChildren: { word: 'delegating', colour: 'cyan', rank: 1 },
  thinking: { word: 'thinking', colour: 'cyan', rank: 1 },
  compacting: { word: 'compacting', colour: 'cyan', rank: 1 },
  acting: { word: 'acting', colour: 'cyan', rank: 1 },
  waitingForTurn: { word: 'waiting', colour: 'gray', rank: 1 },
  retrying: { word: 'retrying', colour: 'yellow', rank: 1 },
  stopping: { word: 'stopping', colour: 'yellow', rank: 1 },
  failed: { word: 'failed', colour: 'red', rank: 2 },
  exhausted: { word: 'exhausted', colour: 'yellow', rank: 2 },
  completed: { word: 'completed', colour: 'green', rank: 3 },
  cancelled: { word: 'cancelled', colour: 'gray', rank: 4 },
  queued: { word: 'queued', colour: 'gray', rank: 4 },
};

/** From the terminal's table of 256 colours. */
const PALETTE: Record<string, string> = {
  red: '5;1',
  green: '5;2',
  yellow: '5;3',
  blue: '5;33',
  purple: '5;135',
  cyan: '5;6',
  orange: '5;208',
  pink: '5;211',
};
const FIGURES_WIDTH = 38;
const STATE_WIDTH = 10;
const NARROWEST_WITH_FIGURES = 60;
const WIDEST_LINE = 110;

/** Draws a run as an indented tree that fits the viewport, with a line of totals below. */
export function drawTree({ agents, simulated }: RunSnapshot, viewport: Viewport, now: number): string[] {
  const all = Object.values(agents);
  const shown = chooseRows(agents, Math.max(1, viewport.rows - 3));
  const ended = all.filter(({ endedAt }) => endedAt !== null).length;
  const queued = all.filter(({ state }) => state === 'queued').length;
  const totals = [
    `${ended} of ${plural(all.length, 'agent')} ended`,
    queued > 0 && `${queued} queued`,
    shown.length < all.length && `${all.length - shown.length} not shown`,
    `${formatTokens(all.reduce((sum, { usage }) => sum + totalTokens(usage), 0))} tokens`,
    simulated && 'simulated',
  ];
  return [...shown.map((agent) => drawRow(agent, viewport, now)), dotted(totals)];
}

/** The agents that matter most, each with its ancestors. */
export function chooseRows(agents: RunSnapshot['agents'], room: number): AgentSnapshot[] {
  const chosen = new Set<AgentSnapshot>();
  for (const agent of Object.values(agents).sort((a, b) => LOOKS[a.state].rank - LOOKS[b.state].rank)) {
    const line: AgentSnapshot[] = [];
    for (let at: AgentSnapshot | undefined = agent; at && !chosen.has(at); at = agents[at.parentId ?? ''])
      line.push(at);
    if (chosen.size + line.length > room) break;
    for (const member of line) chosen.add(member);
  }
  return [...chosen].sort((a, b) => inTreeOrder(a.id, b.id));
}

function drawRow(agent: AgentSnapshot, { columns, colours, redact }: Viewport, now: number): string {
  const { word, colour } = LOOKS[agent.state];
  const showsFigures = columns >= NARROWEST_WITH_FIGURES;
  const room = Math.min(columns, WIDEST_LINE) - (showsFigures ? FIGURES_WIDTH : STATE_WIDTH) - 2;
  const plainName = indentedName(agent, room, redact);
  const name = colours ? paint(plainName, agent.color) : plainName;
  const state = colours
    ? styleText(colour, word.padEnd(STATE_WIDTH), { validateStream: false })
    : word.padEnd(STATE_WIDTH);
  if (agent.startedAt === null || !showsFigures) return `${name} ${state}`;
  const turns = plural(agent.turns, 'turn').padStart(9);
  const tokens = `${formatTokens(totalTokens(agent.usage))} tok`.padStart(11);
  return `${name} ${state}${turns}${tokens}${formatDuration(elapsedMsOf(agent, now)).padStart(8)}`;
}

/** Keys are hidden before the cut, since part of one could no longer be recognised. */
export function indentedName(agent: AgentSnapshot, width: number, redact: Viewport['redact']): string {
  return fit('  '.repeat(agent.depth) + oneLine(redact(labelOf(agent))), width);
}

export function elapsedMsOf({ startedAt, endedAt, idleMs }: AgentSnapshot, now: number): number {
  return (endedAt ?? now) - (startedAt ?? now) - idleMs;
}

export function paint(text: string, colour: string): string {
  const [, ...channels] = /^#(..)(..)(..)$/.exec(colour) ?? [];
  const code = PALETTE[colour] ?? `2;${channels.map((channel) => Number.parseInt(channel, 16)).join(';')}`;
  return `\u001b[38;${code}m${text}\u001b[39m`;
}
