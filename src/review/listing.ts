// Code as an agent is shown it. Every line of it starts with a mark and a tab, so none can pass for a heading.
import type { SourceFile } from './source-file.ts';

/** A file, or a piece of a large one. */
export interface Part {
  path: string;
  /** Set when it is one piece of several. */
  lines?: [first: number, last: number];
  text: string;
}

interface Row {
  /** For a removed line, the number of the one that followed it. */
  line: number;
  mark: ' ' | '+' | '-';
  code: string;
}

/** How much is shown on each side of a change, or of a finding. */
const CONTEXT_LINES = 40;

/** All of a file that is under review, in pieces of about `maxCharacters` at most. No line is ever cut. */
export function partsOf(file: SourceFile, maxCharacters: number): Part[] {
  const rows = rowsOf(file);
  const pieces = piecesOf(file.change ? nearChanges(rows) : rows, maxCharacters - heading(file).length);
  return pieces.map((piece) => ({
    path: file.path,
    ...(pieces.length > 1 && { lines: [piece[0]?.line ?? 1, Math.min(piece.at(-1)?.line ?? 1, file.lines.length)] }),
    text: listing(file, piece),
  }));
}

export function excerptOf(file: SourceFile, first: number, last: number): string {
  const rows = rowsOf(file).filter(({ line }) => line >= first - CONTEXT_LINES && line <= last + CONTEXT_LINES);
  return listing(file, rows);
}

function rowsOf({ lines, change }: SourceFile): Row[] {
  const mark = change && !change.hunks ? '+' : ' ';
  const rows = lines.map((code, index): Row => ({ line: index + 1, mark, code }));
  const hunks = change?.hunks ?? [];
  for (const { start, added } of hunks) for (const row of rows.slice(start - 1, start - 1 + added)) row.mark = '+';
  const removed = hunks.flatMap(({ start, removed }) => removed.map((code): Row => ({ line: start, mark: '-', code })));
  return [...removed, ...rows].sort((a, b) => a.line - b.line);
}

function nearChanges(rows: Row[]): Row[] {
  const isShown = new Uint8Array(rows.length + CONTEXT_LINES + 2);
  for (const { line, mark } of rows)
    if (mark !== ' ') isShown.fill(1, Math.max(line - CONTEXT_LINES, 0), line + CONTEXT_LINES + 1);
  return rows.filter(({ line }) => isShown[line]);
}

/** A piece ends in its second half, before the least indented line that follows a blank one: where a function starts. */
function piecesOf(rows: Row[], maxCharacters: number): Row[][] {
  const pieces: Row[][] = [];
  for (let start = 0; start < rows.length; ) {
    let [end, characters] = [start, 0];
    let best = { at: 0, indent: Infinity };
    for (; end < rows.length; end++) {
      const row = rows[end] as Row;
      const indent = row.code.search(/\S/);
      const isOpening = characters > maxCharacters / 2 && indent >= 0 && !rows[end - 1]?.code.trim();
      if (isOpening && indent <= best.indent) best = { at: end, indent };
      characters += textOf(row).length + 1;
      if (characters > maxCharacters && end > start) break;
    }
    const cut = end < rows.length ? best.at || end : end;
    pieces.push(rows.slice(start, cut));
    start = cut;
  }
  return pieces;
}

function listing(file: SourceFile, rows: Row[]): string {
  const lines = [heading(file)];
  let next = 1;
  for (const row of rows) {
    if (row.line > next) lines.push(`[lines ${next}-${row.line - 1} are not shown]`);
    lines.push(textOf(row));
    next = row.line + Number(row.mark !== '-');
  }
  // It names no last line, so that a change to the end of a large file leaves its other pieces as they were.
  if (next <= file.lines.length) lines.push(`[lines from ${next} on are not shown]`);
  return lines.join('\n');
}

function heading({ path, change }: SourceFile): string {
  const renamed = change?.renamedFrom ? `, renamed from ${JSON.stringify(change.renamedFrom)}` : '';
  return `File ${JSON.stringify(path)}${renamed}`;
}

function textOf({ line, mark, code }: Row): string {
  return `${mark}${mark === '-' ? '' : line}\t${code.replace(/[\r\u2028\u2029]/g, ' ')}`;
}
