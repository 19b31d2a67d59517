import { Stopwatch } from '../../machines/supervisor/stopwatch.ts';

/** One agent's times, over all the lives that resumes and messages give it. Instants are in milliseconds since 1970. */
export class Lifetime {
  startedAt: number | null = null;
  endedAt: number | null = null;
  /** Between one life and the next. */
  idleMs = 0;
  workMs = 0;
  queuedMs = 0;
  readonly #parent: Lifetime | undefined;
  readonly #liveChildren = new Set<Lifetime>();
  /** For a life that leaves no figures: the time for which it ran, and had no child to wait for. */
  #estimate: Stopwatch | undefined;

  constructor(parent: Lifetime | undefined) {
    this.#parent = parent;
  }

  /** It has been accepted, for the first time or again. */
  open(at: number): void {
    if (this.startedAt !== null) this.idleMs += at - (this.endedAt ?? at);
    this.endedAt = null;
    if (this.#parent) this.#parent.#liveChildren.add(this);
    if (this.#parent) this.#parent.#keepTime(at);
  }

  start(at: number): void {
    this.startedAt ??= at;
    this.#estimate ??= new Stopwatch();
    this.#keepTime(at);
  }

  /** Without figures, its process has died. */
  end(at: number, { workMs, queuedMs } = { workMs: this.#estimate?.read(at) ?? 0, queuedMs: 0 }): void {
    this.workMs += workMs;
    this.queuedMs += queuedMs;
    this.endedAt = at;
    this.#estimate = undefined;
    if (this.#parent) this.#parent.#liveChildren.delete(this);
    if (this.#parent) this.#parent.#keepTime(at);
  }

  #keepTime(at: number): void {
    this.#estimate?.set(this.#liveChildren.size === 0, at);
  }
}
