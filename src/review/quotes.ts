import type { SourceFile } from './source-file.ts';

export type Range = [first: number, last: number];

/** A shorter quote is somewhere in every file, so it must be a whole line. */
const MIN_FRAGMENT_CHARACTERS = 8;
const LINE_MARK = /^(?:[ +]*\d+\t|[+-]\t)/gm;

/** Where a quote really stands, white space aside. Of several places, the one nearest to `near`: models miscount lines. */
export function findQuote({ lines, change }: SourceFile, quote: string, near: number): Range | undefined {
  for (const text of new Set([quote, quote.replace(LINE_MARK, '')])) {
    const present = placesOf(lines, text);
    // What a change took out is reported at the line that now stands there.
    const removed = (change?.hunks ?? [])
      .filter(({ removed }) => present.length === 0 && placesOf(removed, text).length > 0)
      .map(({ start }): Range => [Math.min(start, lines.length), Math.min(start, lines.length)]);
    const [nearest] = [...present, ...removed].sort(([a], [b]) => Math.abs(a - near) - Math.abs(b - near));
    if (nearest) return nearest;
  }
  return undefined;
}

export function compact(code: string): string {
  return code.replace(/\s+/g, '');
}

function placesOf(lines: string[], quote: string): Range[] {
  const wanted = compact(quote);
  if (!/[\p{L}\p{N}]/u.test(wanted)) return [];
  const pieces = lines.map(compact);
  const text = pieces.join('');
  const ends: number[] = [];
  for (const piece of pieces) ends.push((ends.at(-1) ?? 0) + piece.length);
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
