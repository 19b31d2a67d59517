import { type Remote, wrap } from 'comlink';
import { comlinkEndpoint, type ThreadControl, type ThreadHello } from '../../actors/thread-control.ts';

const BEATS_PER_TIMEOUT = 10;

/** One thread's control surface, and a watch on whether it still answers. */
export class Watchdog {
  readonly #control: Remote<ThreadControl>;
  /** A comlink call never settles if its thread dies, so this settles those in flight. */
  readonly #onDeath = new Set<() => void>();
  #missedBeats = 0;

  constructor({ control }: ThreadHello, timeoutMs: number, onSilence: () => void) {
    this.#control = wrap(comlinkEndpoint(control));
    // Beats are counted, not timed, so that a busy host or a sleeping laptop is not blamed on the thread.
    const timer = setInterval(() => this.#beat(onSilence), timeoutMs / BEATS_PER_TIMEOUT).unref();
    control.once('close', () => {
      clearInterval(timer);
      for (const settle of this.#onDeath) settle();
    });
    control.unref();
  }

  /** The thread's live actors; none, if it dies before it answers. */
  inspect(): Promise<ReturnType<ThreadControl['inspect']>> {
    return new Promise((resolve) => {
      const settle = (actors = {}): void => {
        this.#onDeath.delete(settle);
        resolve(actors);
      };
      this.#onDeath.add(settle);
      this.#control.inspect().then(settle, () => settle());
    });
  }

  #beat(onSilence: () => void): void {
    if (this.#missedBeats === BEATS_PER_TIMEOUT) onSilence();
    if (this.#missedBeats++ > 0) return;
    void this.#control.ping().then(() => {
      this.#missedBeats = 0;
    });
  }
}
