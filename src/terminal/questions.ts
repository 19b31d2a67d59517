import { wrap } from '../cli/cells.ts';
import { type ApprovalAnswer, type ApprovalRequest, oneLine } from '../index.ts';
import { dotted } from '../presentation/phrases.ts';
import { detailsOf } from './call-details.ts';
import { moreBelow } from './dialogs.ts';
import type { Display } from './display.ts';
import type { Key } from './keyboard.ts';
import { Scroll, Selection } from './lists.ts';
import type { Frame, Size } from './screen.ts';
import { bold, tint } from './style.ts';

interface Question {
  request: ApprovalRequest;
  answer(given: ApprovalAnswer): void;
  selection: Selection;
  scroll: Scroll;
  shownAt?: number;
  drawn?: { columns: number; rows: string[] };
}

const ANSWERS = ['once', 'run', false] as const;
/** An Enter or Esc that comes sooner after a question appears was meant for something else. */
const SETTLING_MS = 300;

/** The calls that wait for the user's approval, oldest first. */
export class Questions {
  readonly #display: Display;
  readonly #queue: Question[] = [];

  constructor(display: Display) {
    this.#display = display;
  }

  get count(): number {
    return this.#queue.length;
  }

  /** For screens that cannot show the question itself. */
  get reminder(): string[] {
    return this.count > 0 ? [tint('yellow', `Waiting for your approval: ${this.count}`)] : [];
  }

  ask(request: ApprovalRequest, signal: AbortSignal): Promise<ApprovalAnswer> {
    return new Promise((resolve) => {
      const answer = (given: ApprovalAnswer): void => {
        const index = this.#queue.indexOf(question);
        if (index >= 0) this.#queue.splice(index, 1);
        resolve(given);
        this.#display.refresh();
      };
      const question = { request, answer, selection: new Selection(), scroll: new Scroll() };
      this.#queue.push(question);
      signal.addEventListener('abort', () => answer(false), { once: true });
      if (signal.aborted) answer(false);
      this.#display.refresh();
    });
  }

  /** The first question is out of sight, and must settle again when it comes back. */
  hide(): void {
    if (this.#queue[0]) this.#queue[0].shownAt = undefined;
  }

  draw({ columns, rows }: Size): Frame | undefined {
    const [question] = this.#queue;
    if (!question) return undefined;
    const { request, selection, scroll } = question;
    const { agentId, ancestry, tool, reason, rule } = request;
    question.shownAt ??= Date.now();
    const who = bold(oneLine(`${agentId} ${ancestry.join(' › ')} wants to use ${tool}`));
    const head = wrap(`${who}, and ${oneLine(reason)}`, columns);
    const labels = ['Yes', `Yes, for this whole conversation: ${oneLine(this.#display.redact(rule))}`, 'No'];
    const details = scroll.draw(this.#detailRows(question, columns), rows - head.length - labels.length - 2);
    const choices = selection.draw(labels, labels.length, (label) => label);
    return {
      panel: [...head, '', ...details, moreBelow(scroll), ...choices],
      hints: dotted([
        this.#isSettled(question) && '↑↓ move · Enter choose · Esc no · Ctrl-C interrupt',
        this.count > 1 && `${this.count - 1} more waiting`,
      ]),
      colour: 'yellow',
    };
  }

  /** Returns false for a key that it has no use for. */
  press(key: Key): boolean {
    const [question] = this.#queue;
    if (!question) return false;
    const { request, selection, scroll, answer } = question;
    if (key.name.startsWith('page')) return scroll.press(key);
    if (key.name !== 'enter' && key.name !== 'escape') return selection.press(key, ANSWERS.length);
    if (!this.#isSettled(question)) return true;
    const given = key.name === 'enter' && (ANSWERS[selection.index] ?? false);
    // The end of a command can undo what its start seems to say.
    if (given && request.tool === 'Bash' && scroll.rowsBelow > 0) return scroll.press({ name: 'pagedown' });
    answer(given);
    return true;
  }

  #isSettled({ shownAt = Infinity }: Question): boolean {
    return Date.now() - shownAt >= SETTLING_MS;
  }

  #detailRows(question: Question, columns: number): string[] {
    if (question.drawn?.columns === columns) return question.drawn.rows;
    const rows = detailsOf(question.request).flatMap(({ lead, text, colour }) =>
      wrap(this.#display.safe(text), columns, lead, '  ').map((row) => (colour ? tint(colour, row) : row)),
    );
    question.drawn = { columns, rows };
    return rows;
  }
}
