import type { Clock } from './clock.ts';

const MAX_WAIT_MS = 10_000;
/** How long providers keep a prefix after its last use. */
const WARM_MS = 5 * 60_000;

/** A cached prefix can be read only once a response to it has begun, so of siblings with a cold one, one goes first. */
export class WarmUp {
  readonly #clock: Clock;
  readonly #usedAt = new Map<string, number>();
  /** The prefixes whose first call is out, and has had no answer. */
  readonly #warming = new Map<string, { waiting: (() => void)[]; cancelTimer(): void }>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Returns whether the call must wait for `go`. If not, `begun` or `failed` must follow. */
  holds(key: string, go: () => void): boolean {
    const warming = this.#warming.get(key);
    warming?.waiting.push(go);
    const now = this.#clock.now();
    if (warming || now - (this.#usedAt.get(key) ?? -Infinity) < WARM_MS) return Boolean(warming);
    for (const [other, usedAt] of this.#usedAt) if (now - usedAt >= WARM_MS) this.#usedAt.delete(other);
    this.#usedAt.set(key, now);
    this.#warming.set(key, { waiting: [], cancelTimer: this.#clock.after(MAX_WAIT_MS, () => this.#release(key)) });
    return false;
  }

  begun(key: string): void {
    this.#usedAt.set(key, this.#clock.now());
    this.#release(key);
  }

  /** Nothing was cached, so there is nothing to wait for. */
  failed(key: string): void {
    if (this.#warming.has(key)) this.#usedAt.delete(key);
    this.#release(key);
  }

  #release(key: string): void {
    const warming = this.#warming.get(key);
    this.#warming.delete(key);
    warming?.cancelTimer();
    for (const go of warming?.waiting ?? []) go();
  }
}
