import { oneLine } from '../index.ts';
import type { Key } from './keyboard.ts';
import { LineEditor } from './line-editor.ts';
import { Selection } from './lists.ts';
import { Memory } from './memory.ts';
import { dim } from './style.ts';

export interface Suggestion {
  /** With its `/` or `@`. */
  word: string;
  help: string;
  /** It needs no more words, so Enter sends it. */
  isWhole?: boolean;
}

const MOST_SUGGESTIONS = 6;
const LONGEST_WORD = 100;

/** The message that is being written: an editor, with history and completion. */
export class Composer {
  readonly editor = new LineEditor();
  readonly #history = new Memory('history');
  readonly #selection = new Selection();
  /** How far back in history it is, and the draft that waits meanwhile. */
  #recall = { steps: 0, draft: '' };
  #isSuggesting = true;

  constructor(
    readonly vocabulary: () => Suggestion[],
    readonly onSend: (message: string) => void,
    readonly redact: (text: string) => string,
  ) {}

  draw(columns: number, room: number, placeholder: string): string[] {
    const { suggestions } = this.#complete();
    const width = Math.max(...suggestions.map(({ word }) => word.length));
    const list = this.#selection.draw(suggestions, Math.min(MOST_SUGGESTIONS, room - 1), ({ word, help }) => {
      return `${oneLine(word).padEnd(width)}  ${dim(oneLine(help))}`;
    });
    return [...this.editor.draw(columns, room - list.length, placeholder), ...list];
  }

  /** Returns false for a key that it has no use for. */
  press(key: Key): boolean {
    if (this.#suggest(key)) return true;
    if (this.editor.press(key)) {
      this.#isSuggesting = true;
      this.#selection.index = 0;
    } else if (key.name === 'enter') this.#sendDraft();
    else if (key.name === 'up' || key.name === 'ctrl-p') this.#goBack(1);
    else if (key.name === 'down' || key.name === 'ctrl-n') this.#goBack(-1);
    else return false;
    return true;
  }

  clear(): void {
    this.editor.set('');
    this.#recall = { steps: 0, draft: '' };
  }

  send(message: string): void {
    this.#history.add(this.redact(message));
    this.onSend(message);
  }

  #sendDraft(): void {
    const message = this.editor.text.trim();
    this.clear();
    if (message) this.send(message);
  }

  #goBack(step: number): void {
    const { entries } = this.#history;
    const steps = this.#recall.steps + step;
    if (steps < 0 || steps > entries.length) return;
    const draft = this.#recall.steps === 0 ? this.editor.text : this.#recall.draft;
    this.#recall = { steps, draft };
    this.#isSuggesting = false;
    this.editor.set(steps === 0 ? draft : (entries.at(-steps) ?? ''));
  }

  #suggest(key: Key): boolean {
    const { typed, suggestions } = this.#complete();
    const chosen = suggestions[this.#selection.index];
    if (!chosen) return false;
    const { editor } = this;
    if (key.name === 'up' || key.name === 'down') return this.#selection.press(key, suggestions.length);
    if (key.name === 'escape') this.#isSuggesting = false;
    else if (key.name === 'tab' || key.name === 'enter') {
      const isDone = chosen.isWhole || (chosen.word === typed && typed !== editor.text);
      editor.replace(editor.cursor - typed.length, editor.cursor, `${chosen.word} `);
      if (key.name === 'enter' && isDone) this.#sendDraft();
    } else return false;
    return true;
  }

  /** `/` counts at the start of the message, and `@` at the start of any word. */
  #complete(): { typed: string; suggestions: Suggestion[] } {
    const { text, cursor } = this.editor;
    const [typed = ''] = /(?<!\S)[@/]\S*$/.exec(text.slice(Math.max(0, cursor - LONGEST_WORD), cursor)) ?? [];
    if (!this.#isSuggesting || !typed || (typed[0] === '/' && typed.length < cursor)) return { typed, suggestions: [] };
    const wanted = typed.toLowerCase();
    const rankOf = ({ word }: Suggestion): number =>
      word === typed ? 0 : word.toLowerCase().startsWith(wanted) ? 1 : 2;
    const suggestions = this.vocabulary()
      .filter(({ word }) => word[0] === typed[0] && word.toLowerCase().includes(wanted.slice(1)))
      .sort((a, b) => rankOf(a) - rankOf(b));
    return { typed, suggestions };
  }
}
