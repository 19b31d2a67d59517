// Text from a model, a tool or a file goes through `plain` or `oneLine` before it is given a style.
import { styleText } from 'node:util';
import { type Colour, paint } from '../cli/tree.ts';
import { harmless } from '../index.ts';

export type { Colour };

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

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(value, most));
}

/** At most `room` of the rows, with the one at `index` near the middle. */
export function around<Row>(rows: Row[], index: number, room: number): Row[] {
  const count = Math.max(room, 1);
  const first = clamp(index - (count >> 1), 0, rows.length - count);
  return rows.slice(first, first + count);
}
