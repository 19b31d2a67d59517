export const MAX_RETRIES = 5;
export const MAX_RETRY_AFTER_MS = 5 * 60_000;

const FIRST_DELAY_MS = 500;
const LONGEST_DELAY_MS = 8000;

/**
 * How long to wait before the next attempt, or undefined to give up.
 * `failures` counts from 1, and `jitter` is a random number in [0, 1).
 */
export function retryDelayMs(failures: number, retryAfterMs: number | undefined, jitter: number): number | undefined {
  if (failures > MAX_RETRIES || (retryAfterMs ?? 0) > MAX_RETRY_AFTER_MS) return undefined;
  const backoffMs = Math.min(FIRST_DELAY_MS * 2 ** (failures - 1), LONGEST_DELAY_MS);
  // Never sooner than the server asked, and spread out so that siblings do not return together.
  return Math.ceil(Math.max(retryAfterMs ?? 0, backoffMs / 2) + (jitter * backoffMs) / 2);
}
