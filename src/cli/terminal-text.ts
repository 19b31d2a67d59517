import { harmless } from '../index.ts';

export { harmless, oneLine, plural } from '../index.ts';

let collator: Intl.Collator | undefined;

/** A collator takes milliseconds to make, so it waits until it is needed. */
export function inTreeOrder(id: string, other: string): number {
  collator ??= new Intl.Collator('en', { numeric: true });
  return collator.compare(id, other);
}

/** The columns that are `figures` align right. The last column is cut to fit a terminal. */
export function table(
  head: string[],
  rows: (string | number)[][],
  figures: number[],
  room = process.stdout.columns || Infinity,
): string {
  const cells = [head, ...rows].map((row) => row.map((cell) => harmless(String(cell)).replace(/[\t\n]+/g, ' ')));
  const widths = head.map((_, column) => cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0));
  const columns = Math.max(room, 20);
  const lines = cells.map((row) =>
    row
      .map((cell, column) => cell[figures.includes(column) ? 'padStart' : 'padEnd'](widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
  return lines
    .map((line) => (line.length > columns ? `${line.slice(0, columns - 1).toWellFormed()}…` : line))
    .join('\n');
}
