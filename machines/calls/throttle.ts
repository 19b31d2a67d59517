import { PolicyQueue } from '../supervisor/policy-queue.ts';
import type { Standing } from '../supervisor/standing.ts';
import type { Clock } from './clock.ts';
import { type Allowance, type Pass, RateControl, type Refused } from './rate-control.ts';

export interface Waiter {
  readonly standing: Standing;
  readonly inputTokens: number;
  /** It stays the same, so a call that was refused does not go to the back. */
  readonly since: number;
  readonly isOver: boolean;
  admit(pass: Pass): void;
}

/** One model's calls, in the policy's order, in front of its rate control. */
export class Throttle {
  readonly #clock: Clock;
  readonly #control = new RateControl();
  readonly #waiting = new PolicyQueue<Waiter>(({ isOver }) => isOver);
  #cancelTimer: (() => void) | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Undefined if the call must queue. */
  passAtOnce(inputTokens: number): Pass | undefined {
    const isFree = this.#waiting.length === 0 && this.#control.waitMs(inputTokens, this.#clock.now()) === 0;
    return isFree ? this.#control.send(inputTokens) : undefined;
  }

  queue(waiter: Waiter): void {
    this.#waiting.push(waiter, waiter.standing, 'call', waiter.since);
    this.admit();
  }

  hear(pass: Pass, allowances: Allowance[]): void {
    this.#control.hear(pass, allowances, this.#clock.now());
    this.admit();
  }

  end(isServed: boolean): void {
    this.#control.end(isServed, this.#waiting.length);
    this.admit();
  }

  /** Returns how long the call waits before it queues again; or undefined, if it is to fail. */
  refuse(pass: Pass, refused: Refused): number | undefined {
    const delayMs = this.#control.refuse(pass, refused, this.#clock.now(), this.#clock.jitter());
    this.admit();
    return delayMs;
  }

  /** Lets through as many calls as may go now. */
  admit(): void {
    for (let front = this.#waiting.peek(); ; front = this.#waiting.peek()) {
      this.#cancelTimer?.();
      this.#cancelTimer = undefined;
      if (!front) return;
      const now = this.#clock.now();
      const waitMs = this.#control.waitMs(front.entry.item.inputTokens, now);
      if (waitMs > 0 && waitMs < Infinity) this.#cancelTimer = this.#clock.after(Math.ceil(waitMs), () => this.admit());
      if (waitMs > 0) return;
      const waiter = this.#waiting.take(front, now);
      waiter.admit(this.#control.send(waiter.inputTokens));
    }
  }
}
