import { retryDelayMs } from './retry.ts';

/** What a server's headers say is left of one of its limits. */
export interface Allowance {
  /** The same from response to response. */
  name: string;
  /** Whether a call takes its input tokens from it, or just one. */
  countsTokens: boolean;
  limit: number;
  remaining: number;
  /** Until it is whole again. */
  resetMs: number;
}

/** One call's place among those that were sent. */
export interface Pass {
  /** How many calls were in flight with it, itself included. */
  level: number;
  /** All that had been sent, with it. */
  calls: number;
  tokens: number;
}

/** The rounds of calls between two probes that fail: few when many calls wait, since a probe then costs no time. */
const PATIENCE = { least: 6, most: 32 };
/** After this long without a refusal, an earlier run of them is forgotten. */
const FORGET_MS = 60_000;

/**
 * Finds how many calls one model takes at once. A 429 brings the limit down to the calls that the server did take.
 * From there it probes upward: in doubling steps while that works, and ever more seldom while it does not.
 */
export class RateControl {
  limit = Infinity;
  /** How many times running the server has refused while it served no other call. */
  strikes = 0;
  #inFlight = 0;
  #sent = { calls: 0, tokens: 0 };
  /** The highest limit at which a whole round of calls was served. */
  #proven = 0;
  #served = 0;
  #step = 1;
  #patience = 1;
  #pausedUntil = 0;
  readonly #allowances = new Map<string, Allowance & { resetAt: number; asOf: Omit<Pass, 'level'> }>();

  /** How long a call must wait. Infinity means until another has ended. */
  waitMs(tokens: number, now: number): number {
    if (this.#inFlight >= this.limit) return Infinity;
    let until = this.#pausedUntil;
    for (const each of this.#allowances.values()) {
      if (now >= each.resetAt) Object.assign(each, { remaining: each.limit, resetAt: Infinity, asOf: this.#sent });
      const { countsTokens, remaining, resetAt, asOf } = each;
      const taken = countsTokens ? this.#sent.tokens - asOf.tokens + tokens : this.#sent.calls - asOf.calls + 1;
      // With no reset to wait for, only a call can bring news.
      if (taken > remaining && (resetAt < Infinity || this.#inFlight > 0)) until = Math.max(until, resetAt);
    }
    return Math.max(0, until - now);
  }

  send(tokens: number): Pass {
    this.#sent = { calls: this.#sent.calls + 1, tokens: this.#sent.tokens + tokens };
    return { level: ++this.#inFlight, ...this.#sent };
  }

  /** Responses overtake each other, so the word on a later call stands. */
  hear(pass: Pass, allowances: Allowance[], now: number): void {
    for (const allowance of allowances) {
      const known = this.#allowances.get(allowance.name);
      if (known && known.asOf.calls > pass.calls && known.resetAt < Infinity) continue;
      this.#allowances.set(allowance.name, { ...allowance, resetAt: now + allowance.resetMs, asOf: pass });
    }
  }

  /** For any ending but a 429. Only a limit that holds calls back is worth raising. */
  end(isServed: boolean, backlog: number): void {
    this.#inFlight--;
    if (isServed) this.strikes = 0;
    if (!isServed || backlog === 0 || ++this.#served < this.limit) return;
    if (this.limit > this.#proven) [this.#proven, this.#patience] = [this.limit, 1];
    const worthwhile = Math.max(PATIENCE.least, (PATIENCE.most * this.limit) / backlog);
    if (this.#served < this.limit * Math.min(this.#patience, worthwhile)) return;
    this.limit += this.#step;
    [this.#served, this.#step] = [0, this.#step * 2];
  }

  /** Returns how long the refused call waits before it queues again; or undefined, if the model is to be given up. */
  refuse({ level }: Pass, retryAfterMs: number | undefined, now: number, jitter: number): number | undefined {
    const others = --this.#inFlight;
    const isProbe = level > this.#proven;
    this.limit = Math.max(1, Math.min(this.limit, Math.max(others, isProbe ? this.#proven : 0)));
    this.#patience = isProbe && this.#proven > 0 ? Math.min(4 * this.#patience, PATIENCE.most) : 1;
    [this.#proven, this.#served, this.#step] = [Math.min(this.#proven, this.limit), 0, 1];
    // While other calls get through, a rate limit is a queue and not a fault.
    if (others > 0) return retryDelayMs(1, retryAfterMs, jitter);
    this.strikes = now - this.#pausedUntil > FORGET_MS ? 1 : this.strikes + 1;
    const delayMs = retryDelayMs(this.strikes, retryAfterMs, jitter);
    this.#pausedUntil = now + (delayMs ?? 0);
    return delayMs;
  }
}
