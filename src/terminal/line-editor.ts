import { widthOf } from '../cli/cells.ts';
import { harmless } from '../index.ts';
import type { Key } from './keyboard.ts';
import { around, dim, inverse, tint } from './style.ts';

interface Cell {
  /** Its offset in the text. */
  at: number;
  shown: string;
  column: number;
}

const graphemes = new Intl.Segmenter();
/** Only the text this near to the cursor is looked at, so that a huge paste costs no more than a page. */
const REACH = 2000;
const LEAD_WIDTH = 2;

/** Text with a cursor, and readline's keys. */
export class LineEditor {
  text = '';
  cursor = 0;
  #killed = '';
  #columns = 80;

  constructor(text = '') {
    this.set(text);
  }

  set(text: string, cursor = text.length): void {
    [this.text, this.cursor] = [text, cursor];
  }

  replace(from: number, to: number, text: string): void {
    this.set(this.text.slice(0, from) + text + this.text.slice(to), from + text.length);
  }

  /** Returns false for a key that it has no use for, such as Enter, or Up in the first row. */
  press({ name, text }: Key): boolean {
    const { cursor } = this;
    const [moved, killed] = [this.#destination(name), this.#destination(KILLS[name] ?? '')];
    if (text) this.replace(cursor, cursor, text);
    else if (moved !== undefined) this.cursor = moved;
    else if (killed !== undefined) this.#remove(killed, !/^(backspace|delete|ctrl-d)$/.test(name));
    else if (name === 'ctrl-y') this.replace(cursor, cursor, this.#killed);
    else if (name === 'ctrl-j' || name === 'alt-enter') this.replace(cursor, cursor, '\n');
    else if (name === 'enter' && this.text[cursor - 1] === '\\') this.replace(cursor - 1, cursor, '\n');
    else return false;
    return true;
  }

  draw(columns: number, room: number, placeholder = ''): string[] {
    this.#columns = columns;
    const lead = tint('cyan', '> ');
    if (!this.text) return [lead + inverse(' ') + dim(placeholder)];
    const { rows, row } = this.#layOut();
    return around(rows, row, room).map((cells) => {
      const text = cells.map(({ at, shown }) => (at === this.cursor ? inverse(shown) : shown)).join('');
      return (cells[0]?.at === 0 ? lead : '  ') + text;
    });
  }

  #remove(to: number, isKept: boolean): void {
    const [start, end] = [Math.min(this.cursor, to), Math.max(this.cursor, to)];
    if (isKept && start < end) this.#killed = this.text.slice(start, end);
    this.replace(start, end, '');
  }

  #destination(name: string): number | undefined {
    const { text, cursor } = this;
    const [before, after] = [text.slice(Math.max(0, cursor - REACH), cursor), text.slice(cursor, cursor + REACH)];
    switch (SYNONYMS[name] ?? name) {
      case 'left':
        return cursor - (graphemes.segment(before).containing(before.length - 1)?.segment.length ?? 0);
      case 'right':
        return cursor + (graphemes.segment(after).containing(0)?.segment.length ?? 0);
      case 'ctrl-left':
        return cursor - (/(?<!\S)\S+\s*$|^\s+$/.exec(before)?.[0].length ?? 0);
      case 'ctrl-right':
        return cursor + (/^\s*\S*/.exec(after)?.[0].length ?? 0);
      case 'home':
        return text.slice(0, cursor).lastIndexOf('\n') + 1;
      case 'end':
        return `${text}\n`.indexOf('\n', cursor);
      case 'up':
        return this.#inRow(-1);
      case 'down':
        return this.#inRow(1);
      default:
        return undefined;
    }
  }

  #inRow(step: number): number | undefined {
    const { rows, row } = this.#layOut();
    const column = rows[row]?.find(({ at }) => at === this.cursor)?.column ?? 0;
    return rows[row + step]?.findLast((cell) => cell.column <= column)?.at;
  }

  /** Each line ends in a blank cell, for the cursor to stand on. */
  #layOut(): { rows: Cell[][]; row: number } {
    const start = Math.max(0, Math.floor(this.cursor / REACH - 1) * REACH);
    const near = `${this.text.slice(start, this.cursor + REACH).toWellFormed()}\n`;
    const rows: Cell[][] = [[]];
    let [column, row] = [0, 0];
    for (const { segment, index } of graphemes.segment(near)) {
      // A draft may be a model's, or come from a file.
      const safe = harmless(segment);
      const shown = safe === '\n' ? ' ' : safe === '\t' ? '  ' : safe;
      const width = widthOf(shown);
      if (column + width > this.#columns - LEAD_WIDTH) {
        rows.push([]);
        column = 0;
      }
      if (start + index <= this.cursor) row = rows.length - 1;
      rows.at(-1)?.push({ at: start + index, shown, column });
      column = safe === '\n' ? Infinity : column + width;
    }
    return { rows, row };
  }
}

const SYNONYMS: Record<string, string> = {
  'ctrl-b': 'left',
  'ctrl-f': 'right',
  'ctrl-a': 'home',
  'ctrl-e': 'end',
  'alt-b': 'ctrl-left',
  'alt-f': 'ctrl-right',
  'alt-left': 'ctrl-left',
  'alt-right': 'ctrl-right',
};

/** Each deletes as far as a key would move. */
const KILLS: Record<string, string> = {
  backspace: 'left',
  delete: 'right',
  'ctrl-d': 'right',
  'ctrl-w': 'ctrl-left',
  'alt-backspace': 'ctrl-left',
  'alt-d': 'ctrl-right',
  'ctrl-u': 'home',
  'ctrl-k': 'end',
};
