import TinyQueue from 'tinyqueue';
import { type Pass, RateControl } from '../../machines/rate-control.ts';
import type { Headers } from './model-error.ts';
import { allowancesIn } from './rate-headers.ts';

/** An agent that has fallen behind goes first, so that no straggler finishes alone. */
interface Ticket {
  turn: number;
  order: number;
}

interface Waiter {
  ticket: Ticket;
  tokens: number;
  signal: AbortSignal;
  admit(pass: Pass): void;
}

/** One model's queue of calls, in front of its rate control. */
export class Throttle {
  readonly #control = new RateControl();
  readonly #waiting = new TinyQueue<Waiter>(
    [],
    (a, b) => a.ticket.turn - b.ticket.turn || a.ticket.order - b.ticket.order,
  );
  #tickets = 0;
  #timer: NodeJS.Timeout | undefined;

  get strikes(): number {
    return this.#control.strikes;
  }

  /** A call keeps its ticket, so one that was refused does not go to the back. */
  takeTicket(turn: number): Ticket {
    return { turn, order: this.#tickets++ };
  }

  /** A pass at once, if the call need not wait. A wait that is aborted resolves to none. */
  enter(ticket: Ticket, tokens: number, signal: AbortSignal): Pass | Promise<Pass | undefined> {
    if (this.#waiting.length === 0 && this.#control.waitMs(tokens, performance.now()) === 0)
      return this.#control.send(tokens);
    return new Promise((resolve) => {
      const leave = (pass?: Pass): void => {
        signal.removeEventListener('abort', onAbort);
        resolve(pass);
      };
      const onAbort = (): void => {
        leave();
        this.#admit();
      };
      signal.addEventListener('abort', onAbort);
      this.#waiting.push({ ticket, tokens, signal, admit: leave });
      if (signal.aborted) leave();
      this.#admit();
    });
  }

  hear(pass: Pass, headers: Headers): void {
    this.#control.hear(pass, allowancesIn(headers, Date.now()), performance.now());
    this.#admit();
  }

  end(isServed: boolean): void {
    this.#control.end(isServed, this.#waiting.length);
    this.#admit();
  }

  /** Returns how long the call waits before it enters again; or undefined, if it is to fail. */
  refuse(pass: Pass, retryAfterMs: number | undefined): number | undefined {
    const delayMs = this.#control.refuse(pass, retryAfterMs, performance.now(), Math.random());
    this.#admit();
    return delayMs;
  }

  #admit(): void {
    clearTimeout(this.#timer);
    for (let next = this.#waiting.peek(); next; next = this.#waiting.peek()) {
      const waitMs = next.signal.aborted ? 0 : this.#control.waitMs(next.tokens, performance.now());
      if (waitMs > 0 && waitMs < Infinity) this.#timer = setTimeout(() => this.#admit(), Math.ceil(waitMs));
      if (waitMs > 0) return;
      this.#waiting.pop();
      if (!next.signal.aborted) next.admit(this.#control.send(next.tokens));
    }
  }
}
