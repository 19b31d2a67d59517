import { MAX_RETRIES, retryDelayMs } from './retry.ts';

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

export interface Refused {
  /** Of this call, this one included. */
  refusals: number;
  retryAfterMs: number | undefined;
}

interface Known extends Allowance {
  resetAt: number;
  asOf: Omit<Pass, 'level'>;
  /** The first reset that was named for the current period. */
  periodEnd: number;
  /** Its reset recedes as it is used, so it fills steadily and not all at once. */
  refills: boolean;
}

/** The rounds of calls between two probes that fail: few when many calls wait, since a probe then costs no time. */
const PATIENCE = { least: 6, most: 32 };
/** After this long without a refusal, an earlier run of them is forgotten. */
const FORGET_MS = 60_000;
/** Long enough for a limit by the minute to end. */
const LONGEST_OUTAGE_MS = 70_000;
/** Servers round their resets to seconds. */
const ROUNDING_MS = 1500;
/** Past so many refusals, the cause may lie in the call and not in the load. */
const TELLING_REFUSALS = 2;

/**
 * Finds how many calls one model takes at once. A 429 brings the limit down to the calls that the server did take.
 * From there it probes upward: in doubling steps while that works, and ever more seldom while it does not.
 */
export class RateControl {
  limit = Infinity;
  /** How many times running the server has refused while it served no other call. */
  #strikes = 0;
  #firstStrikeAt = 0;
  #hasServed = false;
  #inFlight = 0;
  #sent = { calls: 0, tokens: 0 };
  /** The highest limit at which a whole round of calls was served. */
  #proven = 0;
  #served = 0;
  #step = 1;
  #patience = 1;
  #pausedUntil = 0;
  readonly #allowances = new Map<string, Known>();

  /** How long a call must wait. Infinity means until another has ended. */
  waitMs(tokens: number, now: number): number {
    if (this.#inFlight >= this.limit) return Infinity;
    let until = this.#pausedUntil;
    for (const each of this.#allowances.values()) {
      if (now >= each.resetAt) Object.assign(each, { remaining: each.limit, resetAt: Infinity, asOf: this.#sent });
      const { countsTokens, remaining, limit, resetAt, resetMs, asOf, refills } = each;
      const taken = countsTokens ? this.#sent.tokens - asOf.tokens + tokens : this.#sent.calls - asOf.calls + 1;
      // With no reset to wait for, only a call can bring news.
      if (taken <= remaining || (resetAt === Infinity && this.#inFlight === 0)) continue;
      const spare = refills && taken < limit && limit < Infinity ? (limit - taken) / (limit - remaining) : 0;
      until = Math.max(until, resetAt - spare * resetMs);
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
      const resetAt = now + allowance.resetMs;
      const periodEnd = known && now < known.periodEnd - ROUNDING_MS ? known.periodEnd : resetAt;
      const refills = Boolean(known?.refills) || Math.abs(resetAt - periodEnd) > ROUNDING_MS;
      if (known && known.asOf.calls > pass.calls && known.resetAt < Infinity) known.refills = refills;
      else this.#allowances.set(allowance.name, { ...allowance, resetAt, asOf: pass, periodEnd, refills });
    }
  }

  /** For any ending but a 429. Only a limit that holds calls back is worth raising. */
  end(isServed: boolean, backlog: number): void {
    this.#inFlight--;
    if (isServed) this.#strikes = 0;
    this.#hasServed ||= isServed;
    if (!isServed || backlog === 0 || ++this.#served < this.limit) return;
    if (this.limit > this.#proven) [this.#proven, this.#patience] = [this.limit, 1];
    const worthwhile = Math.max(PATIENCE.least, (PATIENCE.most * this.limit) / backlog);
    if (this.#served < this.limit * Math.min(this.#patience, worthwhile)) return;
    this.limit += this.#step;
    [this.#served, this.#step] = [0, this.#step * 2];
  }

  /** Returns how long the refused call waits before it queues again; or undefined, if it is to fail. */
  refuse({ level }: Pass, { refusals, retryAfterMs }: Refused, now: number, jitter: number): number | undefined {
    const others = --this.#inFlight;
    if (refusals <= TELLING_REFUSALS) this.#lower(level, others);
    // While other calls get through, a rate limit is a queue and not a fault.
    if (others > 0)
      return retryDelayMs(Math.max(1, Math.min(refusals - TELLING_REFUSALS, MAX_RETRIES)), retryAfterMs, jitter);
    if (this.#strikes === 0 || now - this.#pausedUntil > FORGET_MS) [this.#strikes, this.#firstStrikeAt] = [0, now];
    // A model that has served calls, and now refuses several, is waited for.
    const isOutage = ++this.#strikes > refusals && this.#hasServed && now - this.#firstStrikeAt < LONGEST_OUTAGE_MS;
    const delayMs = retryDelayMs(isOutage ? Math.min(this.#strikes, MAX_RETRIES) : this.#strikes, retryAfterMs, jitter);
    this.#pausedUntil = now + (delayMs ?? 0);
    return delayMs;
  }

  #lower(level: number, others: number): void {
    const isProbe = level > this.#proven;
    this.limit = Math.max(1, Math.min(this.limit, Math.max(others, isProbe ? this.#proven : 0)));
    this.#patience = isProbe && this.#proven > 0 ? Math.min(4 * this.#patience, PATIENCE.most) : 1;
    [this.#proven, this.#served, this.#step] = [Math.min(this.#proven, this.limit), 0, 1];
  }
}
