import { cumsum } from 'd3-array';
import type { SourceFile } from './source-file.ts';

export type Range = [first: number, last: number];

/** Lines without their white space, also as one text, and where each ends in that. */
interface Compacted {
  pieces: string[];
  text: string;
  ends: Float64Array;
}

/** A shorter quote is somewhere in every file, so it must be a whole line. */
const MIN_FRAGMENT_CHARACTERS = 8;
/** A quote may skip this many lines at a time. */
const MAX_SKIPPED_LINES = 10;
const MAX_QUOTED_LINES = 20;
/** The start of a longer quote stands for it. */
const MOST = { characters: 10_000, lines: 500 };
const NEEDLE_CHARACTERS = 60;
const LINE_MARK = /^(?:[ +]*\d+\t|[+-]\t)/gm;
/** As Grep, an editor or a diff would mark a line. */
const OTHER_MARK = /^(?:[ \t+]*(?:[^\s:]+:|L|line )?\d+ *[:|.→ ]|[+-])/gim;
const CODE_MARKS = /^\s*(?:```\w*\r?\n|`+)|(?<!`)`+\s*$/g;
const WORD = /[\p{L}\p{N}]/u;
/** A file can have many findings, and each is looked for in several ways. */
const compacted = new WeakMap<string[], Compacted>();

/**
 * Where a quote really stands, white space aside, among the places that are wanted. Of several, the one nearest to
 * `near`: models miscount lines. They also add marks to a quote, and skip lines in it.
 */
export function findQuote(
  { lines, change }: SourceFile,
  whole: string,
  near: number,
  isWanted: (range: Range) => boolean = () => true,
): Range | undefined {
  const quote = whole.slice(0, MOST.characters);
  const texts = new Set(
    [quote, quote.replace(CODE_MARKS, '')].flatMap((text) => [
      text,
      text.replace(LINE_MARK, ''),
      text.replace(OTHER_MARK, ''),
    ]),
  );
  for (const search of [placesOf, placesApartOf])
    for (const text of texts) {
      const present = search(lines, text).filter(isWanted);
      // What a change took out is reported at the line that now stands there.
      const removed = (change?.hunks ?? [])
        .filter(({ removed }) => present.length === 0 && search(removed, text).length > 0)
        .map(({ start }): Range => [Math.min(start, lines.length), Math.min(start, lines.length)]);
      const [nearest] = [...present, ...removed].sort(([a], [b]) => Math.abs(a - near) - Math.abs(b - near));
      if (nearest) return [nearest[0], Math.min(nearest[1], nearest[0] + MOST.lines - 1)];
    }
  return undefined;
}

/** Of a text that is too long, the stretch that holds the middle of `quote`; or else its start. */
export function around(quote: string, text: string, maxCharacters: number): string {
  if (text.length <= maxCharacters) return text;
  const middle = Math.max((quote.length - NEEDLE_CHARACTERS) / 2, 0);
  const start = Math.max(text.indexOf(quote.slice(middle, middle + NEEDLE_CHARACTERS)) - maxCharacters / 2, 0);
  const end = start + maxCharacters;
  return `${start > 0 ? '…' : ''}${text.slice(start, end)}${end < text.length ? '…' : ''}`.toWellFormed();
}

export function compactLines(lines: string[]): Compacted {
  if (!compacted.has(lines)) {
    const pieces = lines.map(compact);
    compacted.set(lines, { pieces, text: pieces.join(''), ends: cumsum(pieces, (piece) => piece.length) });
  }
  return compacted.get(lines) as Compacted;
}

function compact(code: string): string {
  return code.replace(/\s+/g, '');
}

function placesOf(lines: string[], quote: string): Range[] {
  const wanted = compact(quote);
  if (!WORD.test(wanted)) return [];
  const { text, ends } = compactLines(lines);
  const places: Range[] = [];
  let first = 0;
  for (let at = text.indexOf(wanted); at !== -1; at = text.indexOf(wanted, ends[first])) {
    while ((ends[first] as number) <= at) first++;
    let last = first;
    while ((ends[last] as number) < at + wanted.length) last++;
    const isWhole = at === (ends[first - 1] ?? 0) && at + wanted.length === ends[last];
    if (isWhole || wanted.length >= MIN_FRAGMENT_CHARACTERS) places.push([first + 1, last + 1]);
  }
  return places;
}

/** Each line of the quote is there, in order and close to the one before. */
function placesApartOf(lines: string[], quote: string): Range[] {
  const quoted = quote.split(/\n|\.{3}(?!\w)|…/).filter((line) => WORD.test(line));
  if (quoted.length > MAX_QUOTED_LINES) return [];
  const [first = [], ...others] = quoted.map((line) => placesOf(lines, line));
  return others.reduce((ranges, places) => {
    const startOf = new Map(ranges.map(([start, end]) => [end, start]));
    return places.flatMap(([from, to]): Range[] => {
      for (let end = from - 1; end >= from - 1 - MAX_SKIPPED_LINES; end--)
        if (startOf.has(end)) return [[startOf.get(end) as number, to]];
      return [];
    });
  }, first);
}
