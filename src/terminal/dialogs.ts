// Each asks one thing, and resolves to nothing if the user backs out.

import { wrap } from '../cli/cells.ts';
import { oneLine, plural } from '../index.ts';
import { describeFault, dotted } from '../presentation/phrases.ts';
import type { Display } from './display.ts';
import { LineEditor } from './line-editor.ts';
import { Scroll, Selection } from './lists.ts';
import { bold, dim, tint } from './style.ts';

export interface Choice<Value> {
  label: string;
  note?: string;
  value: Value;
}

export interface Menu<Value> {
  title: string;
  /** Above the choices. It scrolls if it is long. */
  text?: string;
  choices: Choice<Value>[];
  selected?: number;
  /** What Esc does. */
  escape?: string;
}

export interface Prompt {
  title: string;
  text?: string;
  initial?: string;
  placeholder?: string;
  /** Enter starts a line, and Ctrl-S answers. */
  isDocument?: boolean;
  /** Throws to say what is wrong with an answer. */
  check?(answer: string): unknown;
  /** Gets what was typed, if the user backs out. */
  onBack?(typed: string): void;
}

const DISCARDING = [
  { label: 'Go on editing', value: false },
  { label: 'Discard them', value: true },
];

export function choose<Value>(display: Display, menu: Menu<Value>): Promise<Value | undefined> {
  const { title, text, choices, selected = 0, escape: back = 'back' } = menu;
  const [selection, scroll] = [new Selection(), new Scroll()];
  const labelWidth = Math.max(...choices.map(({ label }) => oneLine(label).length));
  selection.index = selected;
  return display.show<Value>((close) => ({
    draw({ columns, rows }) {
      const body = text ? wrap(display.safe(text), columns) : [];
      const room = rows - 2 - Math.min(text ? body.length + 1 : 0, rows >> 1);
      const list = selection.draw(choices, room, ({ label, note }) =>
        note ? `${oneLine(label).padEnd(labelWidth)}  ${dim(oneLine(note))}` : oneLine(label),
      );
      const shown = text ? [...scroll.draw(body, rows - list.length - 3), moreBelow(scroll)] : [];
      return {
        panel: [bold(oneLine(title)), '', ...shown, ...list],
        hints: dotted(['↑↓ move', 'Enter choose', `Esc ${back}`, selection.position(choices.length)]),
      };
    },
    press(key) {
      if (key.name === 'enter') close(choices[selection.index]?.value);
      else if (/^(escape|ctrl-c|ctrl-d)$/.test(key.name)) close();
      else if (text && key.name.startsWith('page')) scroll.press(key);
      else selection.press(key, choices.length);
    },
  }));
}

export function moreBelow({ rowsBelow }: Scroll): string {
  return rowsBelow > 0 ? tint('yellow', `↓ ${plural(rowsBelow, 'more line')}: PgDn`) : '';
}

export function ask(display: Display, prompt: Prompt): Promise<string | undefined> {
  const { title, text, initial, placeholder, isDocument, check, onBack } = prompt;
  const editor = new LineEditor(initial);
  let fault = '';
  if (isDocument) editor.cursor = 0;
  return display.show<string>((close) => {
    function answer(): void {
      const given = isDocument ? editor.text : editor.text.trim();
      try {
        if (!given) throw new Error('Type something first.');
        check?.(given);
        close(given);
      } catch (error) {
        fault = display.safe(describeFault(error));
      }
    }
    async function goBack(): Promise<void> {
      const isChanged = isDocument && editor.text !== initial;
      if (isChanged && !(await choose(display, { title: 'Discard your changes?', choices: DISCARDING }))) return;
      onBack?.(editor.text);
      close();
    }
    return {
      draw({ columns, rows }) {
        const head = [bold(oneLine(title)), '', ...(text ? [...wrap(display.safe(text), columns), ''] : [])];
        const foot = fault ? wrap(fault, columns).map((row) => tint('red', row)) : [];
        return {
          panel: [...head, ...editor.draw(columns, rows - head.length - foot.length, placeholder), ...foot],
          hints: isDocument ? 'Ctrl-S save · Esc discard' : 'Enter go on · Ctrl-J new line · Esc back',
        };
      },
      press(key) {
        fault = '';
        if (key.name === 'escape' || key.name === 'ctrl-c') void goBack();
        else if (isDocument && key.name === 'enter') editor.press({ name: 'text', text: '\n' });
        else if (!editor.press(key) && key.name === (isDocument ? 'ctrl-s' : 'enter')) answer();
      },
    };
  });
}

export function read(display: Display, title: string, text: string): Promise<void> {
  const scroll = new Scroll();
  return display.show((close) => ({
    draw: ({ columns, rows }) => ({
      panel: [bold(oneLine(title)), '', ...scroll.draw(wrap(display.safe(text), columns), rows - 3), moreBelow(scroll)],
      hints: '↑↓ PgUp PgDn scroll · Esc back',
    }),
    press: (key) => (key.name === 'escape' || key.name === 'enter' ? close() : void scroll.press(key)),
  }));
}

/** Esc aborts the work. */
export async function waitFor<Value>(
  display: Display,
  title: string,
  work: (signal: AbortSignal) => Promise<Value>,
): Promise<Value | undefined> {
  const stop = new AbortController();
  void display.show((close) => {
    stop.signal.addEventListener('abort', () => close());
    return {
      draw: () => ({ panel: [oneLine(title)], hints: 'Esc stop' }),
      press: ({ name }) => (name === 'escape' ? stop.abort() : undefined),
    };
  });
  try {
    return await work(AbortSignal.any([stop.signal, display.closed]));
  } catch (error) {
    if (stop.signal.aborted) return undefined;
    throw error;
  } finally {
    stop.abort();
  }
}
