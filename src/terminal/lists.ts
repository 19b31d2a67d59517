// The two ways to move through more rows than fit: with a selection, and by scrolling.
import type { Key } from './keyboard.ts';
import { around, bold, clamp, tint } from './style.ts';

export class Selection {
  index = 0;
  #page = 1;

  /** Returns whether the key moves it. */
  press({ name }: Key, count: number): boolean {
    const step = stepOf(name, this.#page);
    if (step === undefined) return false;
    const isRound = Math.abs(step) === 1 && count > 0;
    this.index = isRound ? (this.index + step + count) % count : clamp(this.index + step, 0, count - 1);
    return true;
  }

  /** Only the items that fit are drawn. */
  draw<Item>(items: Item[], room: number, drawItem: (item: Item) => string): string[] {
    this.#page = room;
    this.index = clamp(this.index, 0, items.length - 1);
    return around([...items.entries()], this.index, room).map(([index, item]) =>
      index === this.index ? tint('cyan', '❯ ') + bold(drawItem(item)) : `  ${drawItem(item)}`,
    );
  }

  /** For a list that does not fit. */
  position(count: number): string {
    return count > this.#page ? `${this.index + 1} of ${count}` : '';
  }
}

export class Scroll {
  /** How many rows were left off below, when it was last drawn. */
  rowsBelow = 0;
  #top: number;
  #page = 1;
  #lastTop = 0;

  /** One that `follows` stays at the end as rows are added, unless it has been scrolled back. */
  constructor(readonly follows = false) {
    this.#top = follows ? Infinity : 0;
  }

  press({ name }: Pick<Key, 'name'>): boolean {
    const step = stepOf(name, this.#page);
    if (step === undefined) return false;
    this.#top = clamp(Math.min(this.#top, this.#lastTop) + step, 0, this.#lastTop);
    if (this.follows && this.#top === this.#lastTop) this.#top = Infinity;
    return true;
  }

  draw(rows: string[], room: number): string[] {
    this.#page = Math.max(room, 1);
    this.#lastTop = Math.max(0, rows.length - this.#page);
    const top = Math.min(this.#top, this.#lastTop);
    this.rowsBelow = this.#lastTop - top;
    return rows.slice(top, top + this.#page);
  }
}

function stepOf(name: string, page: number): number | undefined {
  return { up: -1, down: 1, pageup: -page, pagedown: page, home: -Infinity, end: Infinity }[name];
}
