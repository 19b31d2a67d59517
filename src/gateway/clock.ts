import type { Clock } from '../../machines/calls/clock.ts';

/** Node's timers hold no more: about 24 days. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** A live trial runs the whole engine faster than life. */
export function realClock(speed = 1): Clock {
  return {
    now: () => performance.now() * speed,
    after(delayMs, action): () => void {
      const timer = setTimeout(action, Math.min(Math.max(Math.ceil(delayMs / speed), 1), LONGEST_TIMER_MS));
      return () => clearTimeout(timer);
    },
    jitter: Math.random,
  };
}
