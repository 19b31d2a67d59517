// Code as an agent is shown it. Every line of it starts with a mark and a tab, so none can pass for a heading.
import { hash } from 'node:crypto';
import { around, type Range } from './quotes.ts';
import type { SourceFile } from './source-file.ts';

/** A file, or a piece of a large one. */
export interface Part {
  path: string;
  /** Set when it is one piece of several. */
  lines?: [first: number, last: number];
  text: string;
  /** The number at which each run of its lines begins. */
  starts: number[];
}

interface Row {
  /** For a removed line, the number of the one that followed it. */
  line: number;
  mark: ' ' | '+' | '-';
  code: string;
}

/** How much is shown on each side of a change, or of a finding. */
const CONTEXT_LINES = 40;
/** The most that a refuter is shown of one line. */
const EXCERPT_CHARACTERS = { claimed: 4000, context: 1000 };
/** Room for a line's number, and for the notes around it. */
const NOTES_CHARACTERS = 100;

/** All of a file that is under review, in pieces of about `maxCharacters` at most. */
export function partsOf(file: SourceFile, maxCharacters: number): Part[] {
  const room = maxCharacters - heading(file).length;
  const rows = rowsOf(file);
  const stretches = (file.change ? nearChanges(rows) : rows).flatMap((row) => stretchesOf(row, room));
  const pieces = piecesOf(stretches, room);
  return pieces.map((piece) => ({
    path: file.path,
    ...(pieces.length > 1 && { lines: [piece[0]?.line ?? 1, Math.min(piece.at(-1)?.line ?? 1, file.lines.length)] }),
    text: listing(file, piece),
    starts: piece.filter(({ line }, at) => line > (piece[at - 1]?.line ?? -1) + 1).map(({ line }) => line),
  }));
}

export function excerptOf(file: SourceFile, [first, last]: Range, quote: string): string {
  const rows = rowsOf(file, [Math.max(first - CONTEXT_LINES, 1), last + CONTEXT_LINES]).map((row) => {
    const most = EXCERPT_CHARACTERS[row.line >= first && row.line <= last ? 'claimed' : 'context'];
    return { ...row, code: around(quote, row.code, most) };
  });
  return listing(file, rows);
}

/** Whether reviewers are shown any of these lines. */
export function isShown({ change }: SourceFile, [first, last]: Range): boolean {
  return (
    change?.hunks?.some(
      ({ start, added }) => last >= start - CONTEXT_LINES && first < start + Math.max(added, 1) + CONTEXT_LINES,
    ) ?? true
  );
}

/** What stays of a listing when its code only moves up or down. */
export function unnumbered(text: string): string {
  return text.replace(/(?<=^[ +])\d+(?=\t)|(?<=^\[lines (?:from )?)[\d-]+/gm, '');
}

function rowsOf({ lines, change }: SourceFile, [first, last]: Range = [1, Infinity]): Row[] {
  const mark = change && !change.hunks ? '+' : ' ';
  const rows = lines.slice(first - 1, last).map((code, index): Row => ({ line: first + index, mark, code }));
  const hunks = change?.hunks?.filter(({ start, added }) => start <= last && start + added >= first) ?? [];
  for (const { start, added } of hunks)
    for (const row of rows.slice(Math.max(start - first, 0), start + added - first)) row.mark = '+';
  const removed = hunks.flatMap(({ start, removed }) =>
    start < first ? [] : removed.map((code): Row => ({ line: start, mark: '-', code })),
  );
  return removed.length > 0 ? [...removed, ...rows].sort((a, b) => a.line - b.line) : rows;
}

function nearChanges(rows: Row[]): Row[] {
  const isNear = new Uint8Array(rows.length + CONTEXT_LINES + 2);
  for (const { line, mark } of rows)
    if (mark !== ' ') isNear.fill(1, Math.max(line - CONTEXT_LINES, 0), line + CONTEXT_LINES + 1);
  return rows.filter(({ line }) => isNear[line]);
}

/** A line that would not fit a piece comes in several rows, under one number. */
function stretchesOf(row: Row, maxCharacters: number): Row[] {
  if (row.code.length <= maxCharacters) return [row];
  const size = Math.floor(Math.max(maxCharacters - NOTES_CHARACTERS, NOTES_CHARACTERS));
  return (row.code.match(new RegExp(`.{1,${size}}[\\udc00-\\udfff]?`, 'gs')) ?? []).map((code) => ({ ...row, code }));
}

/**
 * A piece ends in its second half, before the least indented line that follows a blank one: where a function starts.
 * Among equals the line's text decides, and not its place, so that the cuts below an edit fall where they did before.
 */
function piecesOf(rows: Row[], maxCharacters: number): Row[][] {
  const pieces: Row[][] = [];
  for (let start = 0; start < rows.length; ) {
    let [end, characters] = [start, 0];
    let best = { at: 0, indent: Infinity, lot: '' };
    for (; end < rows.length; end++) {
      const row = rows[end] as Row;
      const indent = row.code.trim() && !rows[end - 1]?.code.trim() ? row.code.search(/\S/) : Infinity;
      if (characters > maxCharacters / 2 && indent <= best.indent) {
        const lot = hash('sha256', row.code);
        if (indent < best.indent || lot >= best.lot) best = { at: end, indent, lot };
      }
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
