import { dotted } from '../presentation/phrases.ts';
import type { Display } from './display.ts';
import type { Key } from './keyboard.ts';
import type { Close, Frame, Size } from './screen.ts';
import { tint } from './style.ts';

/** Something that an agent wants of the user. */
export interface Question {
  draw(size: Size): Frame;
  /** Returns false for a key that it has no use for. It gets no Enter or Esc until it has settled. */
  press(key: Key, isSettled: boolean): boolean;
  /** The agent needs no answer any more. */
  onWithdrawn?(): void;
}

/** An Enter or Esc that comes sooner after a question appears was meant for something else. */
const SETTLING_MS = 300;

/** The approvals and the agents' own questions that wait for the user, oldest first. */
export class Questions {
  readonly #display: Display;
  readonly #queue: { question: Question; shownAt?: number }[] = [];

  constructor(display: Display) {
    this.#display = display;
  }

  get count(): number {
    return this.#queue.length;
  }

  /** For screens that cannot show the question itself. */
  get reminder(): string[] {
    return this.count > 0 ? [tint('yellow', `Waiting for your answer: ${this.count}`)] : [];
  }

  /** Resolves to nothing if the user gives no answer, or if the signal withdraws the question. */
  put<Answer>(create: (close: Close<Answer>) => Question, signal: AbortSignal): Promise<Answer | undefined> {
    return new Promise((resolve) => {
      if (signal.aborted) return resolve(undefined);
      const close: Close<Answer> = (answer) => {
        signal.removeEventListener('abort', withdraw);
        this.#queue.splice(this.#queue.indexOf(entry), 1);
        resolve(answer);
        this.#display.refresh();
      };
      const withdraw = (): void => {
        entry.question.onWithdrawn?.();
        close();
      };
      const entry = { question: create(close) };
      this.#queue.push(entry);
      signal.addEventListener('abort', withdraw);
      this.#display.refresh();
    });
  }

  /** The first question is out of sight, and must settle again when it comes back. */
  hide(): void {
    if (this.#queue[0]) this.#queue[0].shownAt = undefined;
  }

  draw(size: Size): Frame | undefined {
    const [first] = this.#queue;
    if (!first) return undefined;
    first.shownAt ??= Date.now();
    const { panel, hints } = first.question.draw(size);
    return {
      panel,
      hints: dotted([this.#isSettled && hints, this.count > 1 && `${this.count - 1} more waiting`]),
      colour: 'yellow',
    };
  }

  /** Returns false for a key that it has no use for. */
  press(key: Key): boolean {
    const [first] = this.#queue;
    if (!first) return false;
    const isSettled = this.#isSettled;
    if (!isSettled && (key.name === 'enter' || key.name === 'escape')) return true;
    return first.question.press(key, isSettled);
  }

  get #isSettled(): boolean {
    return Date.now() - (this.#queue[0]?.shownAt ?? Infinity) >= SETTLING_MS;
  }
}

/** Such as `1.2 main › Explore`. */
export function nameOfAsker({ agentId, ancestry }: { agentId: string; ancestry: string[] }): string {
  return `${agentId} ${ancestry.join(' › ')}`;
}
