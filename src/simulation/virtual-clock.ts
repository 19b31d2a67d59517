import TinyQueue from 'tinyqueue';
import type { Clock } from '../../machines/calls/clock.ts';

interface Timer {
  at: number;
  order: number;
  action: (() => void) | undefined;
}

/** Jumps from each timer to the next. Timers for one instant fire in the order in which they were set. */
export class VirtualClock implements Clock {
  readonly #timers = new TinyQueue<Timer>([], (a, b) => a.at - b.at || a.order - b.order);
  #now = 0;
  #set = 0;

  constructor(readonly jitter: () => number) {}

  now(): number {
    return this.#now;
  }

  after(delayMs: number, action: () => void): () => void {
    const timer: Timer = { at: this.#now + Math.max(0, delayMs), order: this.#set++, action };
    this.#timers.push(timer);
    return () => {
      timer.action = undefined;
    };
  }

  runOut(): void {
    for (let timer = this.#timers.pop(); timer; timer = this.#timers.pop()) {
      if (!timer.action) continue;
      this.#now = timer.at;
      timer.action();
    }
  }
}
