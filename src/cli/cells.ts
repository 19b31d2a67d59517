// Text as a terminal lays it out. It may hold styles, but no other escape sequence and no tab.
// wrap-ansi is too slow for this: it takes 1.8 s over a megabyte of answer, where `wrap` takes 0.04 s.
import stringWidth from 'string-width';

// biome-ignore lint/suspicious/noControlCharactersInRegex: a style starts with one.
const STYLE = /\u001b\[[\d;]*m/g;
/** A style, a flag, or a character with all that joins it. `Intl.Segmenter` takes seconds over a long answer. */
const UNIT = new RegExp(
  `${STYLE.source}|\\p{RI}{2}|.(?:[\\p{M}\\p{Emoji_Modifier}]|\\u200d\\p{ExtPict}?){0,32}`,
  'suy',
);
const ENDS_A_STYLE = /\[(?:22|27|39)m$/;
const RESET = '\u001b[0m';
/** Every row has room for this, so that wrapping always gets on. */
const WIDEST_UNIT = 4;
const MOST_REMEMBERED = 20_000;
const widths = new Map<string, number>();

export function widthOf(text: string): number {
  return fill(text, 0, Infinity).width;
}

/** Ends with an ellipsis if it is too wide. */
export function cut(text: string, room: number): string {
  if (fill(text, 0, room).end === text.length) return text;
  const start = text.slice(0, fill(text, 0, room - 1).end);
  return `${start}…${openStyleOf(start) && RESET}`;
}

/** Cuts or pads. */
export function fit(text: string, width: number): string {
  const room = Math.max(width, 8);
  const start = cut(text, room);
  return start + ' '.repeat(room - widthOf(start));
}

/** `lead` goes before the first row, and `indent` before the others. It must be as wide as `lead`. */
export function wrap(text: string, columns: number, lead = '', indent = lead): string[] {
  const room = Math.max(columns - indent.length, WIDEST_UNIT);
  return text
    .split('\n')
    .flatMap((line) => wrapLine(line, room))
    .map((row, index) => (index === 0 ? lead : indent) + row);
}

/** Each row opens and ends its own styles, since it may be shown without the others. */
function wrapLine(line: string, room: number): string[] {
  const rows: string[] = [];
  let [start, style] = [0, ''];
  do {
    const { end } = fill(line, start, room);
    const space = end < line.length ? start + line.slice(start, end + 1).lastIndexOf(' ') : start;
    const isAtSpace = space > (start + end) / 2;
    const row = style + line.slice(start, isAtSpace ? space : end);
    style = openStyleOf(row);
    rows.push(row + (style && RESET));
    start = isAtSpace ? space + 1 : end;
  } while (start < line.length);
  return rows;
}

function openStyleOf(text: string): string {
  const last = text.match(STYLE)?.at(-1) ?? '';
  return ENDS_A_STYLE.test(last) ? '' : last;
}

/** How far the text gets from `start`, in `room` cells. */
function fill(text: string, start: number, room: number): { end: number; width: number } {
  let [end, width] = [start, 0];
  while (end < text.length) {
    const unit = unitAt(text, end);
    const cells = unit.length === 1 && unit <= '~' ? 1 : cellsOf(unit);
    if (width + cells > room) break;
    end += unit.length;
    width += cells;
  }
  return { end, width };
}

function unitAt(text: string, index: number): string {
  const character = text.charAt(index);
  if (character >= ' ' && character <= '~' && text.charAt(index + 1) <= '~') return character;
  UNIT.lastIndex = index;
  return UNIT.exec(text)?.[0] ?? character;
}

function cellsOf(unit: string): number {
  const known = widths.get(unit);
  if (known !== undefined) return known;
  if (widths.size >= MOST_REMEMBERED) widths.clear();
  const width = Math.min(stringWidth(unit), WIDEST_UNIT);
  widths.set(unit, width);
  return width;
}
