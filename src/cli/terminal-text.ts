// Models and files can hold escape sequences. Whatever is shown to a person goes through here first.

/** Control characters but tab and line feed, and the marks that reverse the direction of text. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Writes out the characters that could act on a terminal, as JSON would. */
export function harmless(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(UNSAFE, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function oneLine(text: string): string {
  return harmless(text).replace(/\s+/g, ' ').trim();
}

let collator: Intl.Collator | undefined;

/** A collator takes milliseconds to make, so it waits until it is needed. */
export function inTreeOrder(id: string, other: string): number {
  collator ??= new Intl.Collator('en', { numeric: true });
  return collator.compare(id, other);
}

/** The columns that are `figures` align right. The last column is cut to fit a terminal. */
export function table(head: string[], rows: (string | number)[][], figures: number[]): string {
  const cells = [head, ...rows].map((row) => row.map((cell) => harmless(String(cell)).replace(/[\t\n]+/g, ' ')));
  const widths = head.map((_, column) => cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0));
  const columns = Math.max(process.stdout.columns || Infinity, 20);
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

export function formatTokens(count: number): string {
  if (count < 1000) return String(count);
  return count < 999_950 ? `${(count / 1000).toFixed(1)}k` : `${(count / 1e6).toFixed(1)}M`;
}

/** Small amounts keep their first digits. */
export function formatCost(usd: number): string {
  return `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
}

export function formatDuration(ms: number): string {
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)}s`;
  return `${Math.floor(ms / 60_000)}m${String(Math.floor(ms / 1000) % 60).padStart(2, '0')}s`;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
