import type { Key } from './keyboard.ts';
import type { Colour } from './style.ts';

export interface Size {
  columns: number;
  /** For `above` and `panel` together. */
  rows: number;
}

/** What is drawn below the feed: rows, a panel between two rules, and one row of hints. Rows that are too wide are cut. */
export interface Frame {
  above?: string[];
  panel: string[];
  hints: string;
  colour?: Colour;
}

/** Screens keep their own state, so that keys which arrive together each see the effect of the one before. */
export interface Screen {
  draw(size: Size): Frame;
  press(key: Key): void;
}

/** Ends a screen, with nothing if the user backed out. */
export type Close<Answer> = (answer?: Answer) => void;
