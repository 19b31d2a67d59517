import { type Instance, render } from 'ink';
import { createElement } from 'react';
import { widthOf } from '../cli/cells.ts';
import type { Frame } from './screen.ts';
import { View } from './view.tsx';

const [WRAPPING_OFF, WRAPPING_ON] = ['\u001b[?7l', '\u001b[?7h'];
const ERASE_ROW_ABOVE = '\u001b[1A\u001b[2K';
/** A window changes its size a moment before its program hears of it. */
const RESIZE_LAG_MS = 250;

/** Ink, in a window that may change its size at any moment. */
export class Canvas {
  readonly #stdout: NodeJS.WriteStream;
  #ink: Instance | undefined;
  #drawn: { frame?: Frame; columns: number } = { columns: 0 };
  #printed = { feed: [] as string[], at: 0 };

  /** `redraw` must draw a frame for the window's new size. */
  constructor(stdout: NodeJS.WriteStream, redraw: () => void) {
    this.#stdout = stdout;
    // Before Ink's own listener, which would draw the old frame again.
    stdout.on('resize', redraw);
  }

  /** Replaces the frame, and adds rows to the feed above it. */
  draw(frame: Frame | undefined, added: string[] = []): void {
    const columns = this.#stdout.columns || 80;
    const { height, again } = this.#leftBehind(columns);
    this.#ink ??= this.#mount();
    const rows = [...again, ...added];
    const feed = rows.length > 0 ? [WRAPPING_ON, rows.join('\n'), '\n', WRAPPING_OFF] : [];
    // Ink writes the frame before the feed and again after it. In one write, that does not flicker.
    this.#stdout.cork();
    // Without wrapping, a row of the frame takes one row of the window, whatever its width has become.
    this.#stdout.write(ERASE_ROW_ABOVE.repeat(height) + WRAPPING_OFF);
    this.#ink.rerender(createElement(View, { feed, frame }));
    this.#stdout.write(WRAPPING_ON);
    this.#stdout.uncork();
    if (rows.length > 0 || columns !== this.#drawn.columns) this.#printed = { feed: rows, at: performance.now() };
    this.#drawn = { frame, columns };
  }

  /** Leaves only the feed, and keeps Ink off the window until the next draw. */
  close(added: string[] = []): void {
    this.draw(undefined, added);
    this.#ink?.clear();
    this.#ink?.unmount();
    this.#ink = undefined;
  }

  #mount(): Instance {
    // Ink wipes the scrollback if a frame was as tall as the window now is. The caller cuts frames to fit instead.
    const stdout = new Proxy(this.#stdout, {
      get: (target, key) => (key === 'rows' ? Infinity : Reflect.get(target, key)),
    });
    // The caller paces frames too, so Ink's own throttle is off.
    return render(null, { stdout, exitOnCtrlC: false, patchConsole: false, maxFps: 0 });
  }

  /**
   * A window that narrows folds the frame's rows, and Ink erases only as many as it wrote. If the feed grew after the
   * fold, what Ink left lies above those rows, so they are erased too, and written `again`.
   */
  #leftBehind(columns: number): { height: number; again: string[] } {
    const { frame, columns: before } = this.#drawn;
    if (!frame || columns >= before) return { height: 0, again: [] };
    const heightOf = (widths: number[]): number =>
      widths.reduce((sum, width) => sum + Math.ceil((width || 1) / columns), 0);
    const rows = [...(frame.above ?? []), ...frame.panel, frame.hints];
    const widths = [before, before, ...rows.map((row) => Math.min(widthOf(row.trimEnd()), before))];
    const again = performance.now() - this.#printed.at < RESIZE_LAG_MS ? this.#printed.feed : [];
    const height = heightOf(widths) + heightOf(again.map(widthOf));
    // Rows that have scrolled away are out of reach, and a stale row is better than a lost one.
    if (again.length > 0 && height >= this.#stdout.rows) return { height: 0, again: [] };
    return { height: height - widths.length, again };
  }
}
