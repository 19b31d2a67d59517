import { wrap } from '../cli/cells.ts';
import { oneLine, type QuestionRequest } from '../index.ts';
import { dotted } from '../presentation/phrases.ts';
import { moreBelow } from './dialogs.ts';
import type { Display } from './display.ts';
import type { Key } from './keyboard.ts';
import { LineEditor } from './line-editor.ts';
import { Scroll, Selection } from './lists.ts';
import { nameOfAsker, type Question } from './questions.ts';
import type { Close, Frame, Size } from './screen.ts';
import { bold, dim } from './style.ts';

const OWN_ANSWER = 'Type another answer';

/** A question of the agent's own: its options, and after them an editor for any other answer. */
export class AgentQuestion implements Question {
  readonly #selection = new Selection();
  readonly #scroll = new Scroll();
  readonly #editor = new LineEditor();
  #wasShown = false;

  constructor(
    readonly display: Display,
    readonly request: QuestionRequest,
    readonly close: Close<string>,
  ) {}

  draw({ columns, rows }: Size): Frame {
    this.#wasShown = true;
    const [head, text, options] = [this.#head(columns), this.#text(columns), this.#options(columns)];
    const editor = this.#isTyping ? this.#editor.draw(columns, rows >> 2, 'Your answer') : [];
    const room = rows - head.length - editor.length - 1;
    // Short of room, each option gets one row, and the selected one stands in full below the question.
    const isRoomy = text.length + options.flat().length <= room;
    const list = this.#selection
      .draw(options, isRoomy ? options.length : room - (room >> 2) - 1, ([first = '']) => first)
      .flatMap((row, index) => [row, ...(isRoomy ? indented(options[index]?.slice(1)) : [])]);
    const selected = options[this.#selection.index] ?? [];
    const body = isRoomy || selected.length <= 1 ? text : [...text, '', ...indented(selected)];
    return {
      panel: [...head, ...this.#scroll.draw(body, room - list.length), moreBelow(this.#scroll), ...list, ...editor],
      hints: dotted([
        options.length > 0 && '↑↓ move',
        this.#isTyping ? 'Enter answer' : 'Enter choose',
        'Esc no answer · Ctrl-C interrupt',
      ]),
    };
  }

  press(key: Key, isSettled: boolean): boolean {
    const { options } = this.request;
    if (key.name.startsWith('page')) return this.#scroll.press(key);
    // What is typed before the question has settled was meant for a message.
    if (this.#isTyping && isSettled && this.#edit(key)) return true;
    if (key.name !== 'enter' && key.name !== 'escape') return this.#selection.press(key, options.length + 1);
    const answer = options[this.#selection.index]?.label ?? this.#editor.text.trim();
    if (key.name === 'escape') this.#end(undefined);
    else if (answer) this.#end(answer);
    return true;
  }

  onWithdrawn(): void {
    if (!this.#wasShown) return;
    this.#record();
    this.display.say('The question was withdrawn.', 'gray');
  }

  get #isTyping(): boolean {
    return this.#selection.index === this.request.options.length;
  }

  /** As in a message, Ctrl-C and Ctrl-D belong to the editor only while it holds text. */
  #edit(key: Key): boolean {
    const editor = this.#editor;
    if (!editor.text && (key.name === 'ctrl-c' || key.name === 'ctrl-d')) return false;
    if (key.name !== 'ctrl-c') return editor.press(key);
    editor.set('');
    return true;
  }

  #end(answer: string | undefined): void {
    this.#record();
    if (answer) this.display.echo(answer);
    else this.display.say('You gave no answer.', 'gray');
    this.close(answer);
  }

  #record(): void {
    const { display } = this;
    const { columns } = display.size;
    display.gap();
    display.print([...this.#head(columns), ...this.#text(columns)]);
  }

  #head(columns: number): string[] {
    return wrap(bold(oneLine(`${nameOfAsker(this.request)} asks`)), columns);
  }

  #text(columns: number): string[] {
    return wrap(this.display.safe(this.request.question).trim(), columns, '  ');
  }

  /** The rows of each, without the two columns for the mark. */
  #options(columns: number): string[][] {
    const { display } = this;
    const offered = this.request.options.map(({ label, description }) => [
      ...wrap(oneLine(display.redact(label)), columns - 2),
      ...(description ? wrap(oneLine(display.redact(description)), columns - 2, '  ').map(dim) : []),
    ]);
    return offered.length > 0 ? [...offered, [OWN_ANSWER]] : [];
  }
}

function indented(rows: string[] = []): string[] {
  return rows.map((row) => `  ${row}`);
}
