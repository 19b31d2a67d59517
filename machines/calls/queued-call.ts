import type { Standing } from '../supervisor/standing.ts';
import type { Clock } from './clock.ts';
import type { Allowance, Pass } from './rate-control.ts';
import { retryDelayMs } from './retry.ts';
import { Throttle, type Waiter } from './throttle.ts';
import { WarmUp } from './warm-up.ts';

/** What all calls to one model share. */
export class Traffic {
  readonly throttle: Throttle;
  readonly warmUp: WarmUp;

  constructor(readonly clock: Clock) {
    this.throttle = new Throttle(clock);
    this.warmUp = new WarmUp(clock);
  }
}

/** Whoever makes the call, and holds a grant for it at first. */
export interface Caller {
  readonly standing: Standing;
  readonly inputTokens: number;
  /** What it shares with its siblings, if that is worth caching. */
  readonly prefix: string | undefined;
  /** Makes one attempt, and ends it with `served`, `failed` or `abort`. */
  send(): void;
  /** It hands back its grant. It is throttled unless it waits out a fault. */
  wait(isThrottled: boolean): void;
  /** It asks for a new grant, and sends when it has one. */
  resume(): void;
}

export interface Fault {
  passes: boolean;
  isRateLimit: boolean;
  retryAfterMs?: number | undefined;
}

/** Has one call sent when its model can take it, and again after each fault that passes. */
export class QueuedCall implements Waiter {
  readonly standing: Standing;
  readonly inputTokens: number;
  readonly since: number;
  isOver = false;
  readonly #traffic: Traffic;
  readonly #caller: Caller;
  #pass: Pass | undefined;
  #hasWaited = false;
  #isWarming = false;
  #failures = 0;
  #refusals = 0;
  #cancelTimer: (() => void) | undefined;

  constructor(traffic: Traffic, caller: Caller) {
    this.#traffic = traffic;
    this.#caller = caller;
    this.standing = caller.standing;
    this.inputTokens = caller.inputTokens;
    this.since = traffic.clock.now();
  }

  get failedAttempts(): number {
    return this.#failures + this.#refusals;
  }

  start(): void {
    const { prefix } = this.#caller;
    const isHeld = prefix !== undefined && this.#traffic.warmUp.holds(prefix, () => this.#enter());
    this.#isWarming = !isHeld;
    if (isHeld) this.#wait(true);
    else this.#enter();
  }

  admit(pass: Pass): void {
    this.#pass = pass;
    if (this.#hasWaited) this.#caller.resume();
    else this.#caller.send();
  }

  heard(allowances: Allowance[]): void {
    if (this.#pass && allowances.length > 0) this.#traffic.throttle.hear(this.#pass, allowances);
  }

  begun(): void {
    const { prefix } = this.#caller;
    this.#isWarming = false;
    if (prefix !== undefined) this.#traffic.warmUp.begun(prefix);
  }

  served(): void {
    this.#end(true);
  }

  /** Returns how long it waits before the next attempt; or undefined, if there is none. */
  failed({ passes, isRateLimit, retryAfterMs }: Fault): number | undefined {
    const { throttle, clock } = this.#traffic;
    const [pass, isLimit] = [this.#pass as Pass, passes && isRateLimit];
    this.#pass = undefined;
    if (!isLimit) throttle.end(false);
    const delayMs = isLimit
      ? throttle.refuse(pass, { refusals: ++this.#refusals, retryAfterMs })
      : retryDelayMs(++this.#failures, retryAfterMs, clock.jitter());
    if (!passes || delayMs === undefined) {
      this.abort();
      return undefined;
    }
    this.#cancelTimer = clock.after(delayMs, () => this.#enter());
    this.#wait(isLimit);
    return delayMs;
  }

  abort(): void {
    if (!this.isOver) this.#end(false);
  }

  #enter(): void {
    if (this.isOver) return;
    const pass = this.#traffic.throttle.passAtOnce(this.inputTokens);
    if (pass) this.admit(pass);
    else {
      this.#wait(true);
      this.#traffic.throttle.queue(this);
    }
  }

  #wait(isThrottled: boolean): void {
    this.#hasWaited = true;
    this.#caller.wait(isThrottled);
  }

  #end(isServed: boolean): void {
    const { throttle, warmUp } = this.#traffic;
    const { prefix } = this.#caller;
    this.isOver = true;
    this.#cancelTimer?.();
    if (this.#pass) throttle.end(isServed);
    else throttle.admit();
    this.#pass = undefined;
    if (this.#isWarming && prefix !== undefined) warmUp.failed(prefix);
  }
}
