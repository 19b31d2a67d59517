import { Console } from 'node:console';
import { Writable } from 'node:stream';
import { setImmediate as nextImmediate } from 'node:timers/promises';
import { wrap } from '../cli/cells.ts';
import { describeFault } from '../presentation/phrases.ts';
import { Canvas } from './canvas.ts';
import { type Key, MAX_PASTED_CHARACTERS, readKeys } from './keyboard.ts';
import type { Close, Frame, Screen, Size } from './screen.ts';
import { bold, type Colour, plain, tint } from './style.ts';

const { stdin, stdout } = process;
const [PASTE_MARKS_ON, PASTE_MARKS_OFF] = ['\u001b[?2004h', '\u001b[?2004l'];
const [HIDE_CURSOR, SHOW_CURSOR] = ['\u001b[?25l', '\u001b[?25h'];
/** Two rules, the hints, and the row that the cursor rests on. */
const FIXED_ROWS = 4;
const FRAME_MS = 100;
const MOST_ECHOED_CHARACTERS = 2000;

/** Owns the terminal: a feed that scrolls away, and below it the top one of a stack of screens. */
export class Display {
  /** Hides the providers' keys, once there is an engine that knows them. */
  redact = (text: string): string => text;
  readonly #screens: Screen[] = [];
  readonly #canvas = new Canvas(stdout, () => this.#draw());
  readonly #closing = new AbortController();
  readonly #console = console;
  #unprinted: string[] = [];
  #endsInGap = false;
  #isHeld = false;
  #timer: NodeJS.Timeout | undefined;
  #isUrgent = false;
  #lastKey: Promise<void> = Promise.resolve();

  constructor() {
    // What a policy's module logs goes through `say`, since Ink would show it unchecked.
    const feed = new Writable({ write: (text, _, done) => done(void this.say(String(text).trimEnd())) });
    globalThis.console = new Console(feed);
    readKeys(stdin, (key) => {
      this.#lastKey = this.#lastKey.then(() => this.#press(key));
    });
    process.on('exit', () => this.#release());
    this.#hold();
  }

  get size(): Size {
    return { columns: stdout.columns || 80, rows: Math.max((stdout.rows || 24) - FIXED_ROWS, 1) };
  }

  get closed(): AbortSignal {
    return this.#closing.signal;
  }

  get isLent(): boolean {
    return !this.#isHeld;
  }

  /** Adds rows that are already safe and styled to the feed. */
  print(rows: string[]): void {
    for (const row of rows) this.#unprinted.push(row);
    if (rows.length > 0) this.#endsInGap = rows.at(-1) === '';
    this.refresh();
  }

  gap(): void {
    if (!this.#endsInGap) this.print(['']);
  }

  /** Adds any text to the feed. */
  say(text: string, colour?: Colour): void {
    this.print(wrap(this.safe(text), this.size.columns, '  ').map((row) => (colour ? tint(colour, row) : row)));
  }

  /** Adds what the user said to the feed. */
  echo(message: string): void {
    const left = message.length - MOST_ECHOED_CHARACTERS;
    const start = this.safe(message).slice(0, MOST_ECHOED_CHARACTERS).toWellFormed();
    const rows = wrap(left > 0 ? `${start}… and ${left} more characters` : start, this.size.columns, '> ', '  ');
    this.print([...rows.map(bold), '']);
  }

  safe(text: string): string {
    return plain(this.redact(text));
  }

  /** A fault in what the user asked for is a line in the feed, not the end of the conversation. */
  async attempt(action: () => unknown): Promise<void> {
    try {
      await action();
    } catch (error) {
      this.say(describeFault(error), 'red');
    }
  }

  /** Puts a screen on top until it closes. */
  show<Answer = void>(create: (close: Close<Answer>) => Screen): Promise<Answer | undefined> {
    return new Promise((resolve) => {
      const close: Close<Answer> = (answer) => {
        const index = this.#screens.indexOf(screen);
        if (index >= 0) this.#screens.splice(index, 1);
        resolve(answer);
        this.refresh(true);
      };
      const screen = create(close);
      this.#screens.push(screen);
      this.refresh(true);
    });
  }

  /** However often it is called, agents cause ten frames a second at most. */
  refresh(isUrgent = false): void {
    if (this.#timer && (this.#isUrgent || !isUrgent)) return;
    clearTimeout(this.#timer);
    this.#isUrgent = isUrgent;
    this.#timer = setTimeout(() => this.#draw(), isUrgent ? 0 : FRAME_MS);
  }

  /** Gives the terminal to another program meanwhile. */
  async lend(use: () => unknown): Promise<void> {
    this.#canvas.close(this.#unprinted.splice(0));
    this.#release();
    try {
      await use();
    } finally {
      this.#hold();
    }
  }

  /** The feed stays, and all else goes. */
  close(): void {
    this.#closing.abort();
    this.#canvas.close(this.#unprinted.splice(0));
    globalThis.console = this.#console;
    this.#release();
  }

  #hold(): void {
    this.#isHeld = true;
    stdin.setRawMode(true).resume();
    stdout.write(PASTE_MARKS_ON + HIDE_CURSOR);
    this.refresh(true);
  }

  #release(): void {
    if (!this.#isHeld) return;
    this.#isHeld = false;
    stdout.write(PASTE_MARKS_OFF + SHOW_CURSOR);
    stdin.setRawMode(false).pause();
  }

  async #press(key: Key): Promise<void> {
    if (key.name === 'long-paste')
      return this.say(`That paste is over ${MAX_PASTED_CHARACTERS} characters. Save it, and name the file.`, 'red');
    const screen = this.#screens.at(-1);
    // Ctrl-C backs out of every screen but the lowest, which gives it a meaning of its own.
    const isBack = key.name === 'ctrl-c' && this.#screens.length > 1;
    void this.attempt(() => screen?.press(isBack ? { name: 'escape', text: '' } : key));
    this.refresh(true);
    // The keys that were typed ahead are for the screen that comes next.
    if (screen !== this.#screens.at(-1)) await nextImmediate();
  }

  #draw(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (!this.#isHeld) return;
    const { size } = this;
    const frame = this.#frame(size);
    const panel = frame?.panel.slice(0, size.rows) ?? [];
    const above = frame?.above?.slice(Math.max(0, frame.above.length - (size.rows - panel.length)));
    // The feed waits behind a screen that would push it out of sight.
    this.#canvas.draw(frame && { ...frame, panel, above }, this.#screens.length <= 1 ? this.#unprinted.splice(0) : []);
  }

  /** A screen that cannot be drawn, say for a journal that was deleted, must not end the agents' work. */
  #frame(size: Size): Frame | undefined {
    try {
      return this.#screens.at(-1)?.draw(size);
    } catch (error) {
      return { panel: wrap(this.safe(describeFault(error)), size.columns), hints: 'Esc back', colour: 'red' };
    }
  }
}
