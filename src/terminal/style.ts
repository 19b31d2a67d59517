// Text from a model, a tool or a file goes through `plain` or `oneLine` before it is given a style.
import { styleText } from 'node:util';
import wrapAnsi from 'wrap-ansi';
import { paint } from '../cli/tree.ts';
import { harmless } from '../index.ts';

export type Colour = 'gray' | 'cyan' | 'yellow' | 'green' | 'red';
type Style = (text: string) => string;

export const HAS_COLOURS: boolean = process.stdout.hasColors?.() ?? false;

const style =
  (format: Colour | 'bold' | 'dim' | 'inverse'): Style =>
  (text) =>
    text && styleText(format, text, { validateStream: false });

export const [bold, dim, inverse] = [style('bold'), style('dim'), style('inverse')];
export const tint = (colour: Colour, text: string): string => (HAS_COLOURS ? style(colour)(text) : text);
export const inAgentColour = (colour: string, text: string): string => (HAS_COLOURS ? paint(text, colour) : text);

export function plain(text: string): string {
  return harmless(text).replaceAll('\t', '    ');
}

/** `lead` goes before the first row, and `indent` before the others. It must be as wide as `lead`. */
export function wrap(text: string, columns: number, lead = '', indent = lead): string[] {
  const room = Math.max(columns - indent.length, 4);
  return text
    .split('\n')
    .flatMap((line) => wrapLine(line, room))
    .map((row, index) => (index === 0 ? lead : indent) + row);
}

/** The wrapper is slow, so text in which every character takes one cell goes round it. */
function wrapLine(line: string, room: number): string[] {
  if (/[^ -~]/.test(line)) {
    const rows = wrapAnsi(line, room, { hard: true, trim: false }).split('\n');
    return rows.map((row, index) => (index > 0 ? row.replace(/^ /, '') : row));
  }
  const rows: string[] = [];
  let rest = line;
  while (rest.length > room) {
    const space = rest.lastIndexOf(' ', room);
    const isAtSpace = space > room / 2;
    rows.push(rest.slice(0, isAtSpace ? space : room));
    rest = rest.slice(isAtSpace ? space + 1 : room);
  }
  return [...rows, rest];
}

export function dotted(parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(' · ');
}

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(value, most));
}

/** At most `room` of the rows, with the one at `index` near the middle. */
export function around<Row>(rows: Row[], index: number, room: number): Row[] {
  const count = Math.max(room, 1);
  const first = clamp(index - (count >> 1), 0, rows.length - count);
  return rows.slice(first, first + count);
}
