import type { Allowance } from '../../machines/calls/rate-control.ts';
import { MAX_RETRY_AFTER_MS } from '../../machines/calls/retry.ts';
import { UNIT_MS } from '../display.ts';
import type { Headers } from './model-error.ts';

const REMAINING =
  /^(?:anthropic-ratelimit-(?:requests|(?:input-|output-)?tokens)-remaining|x-ratelimit-remaining-(?:requests|tokens))$/;

/** A limit that resets later than a call would wait, such as a day's, is left to the server to enforce. */
export function allowancesIn(headers: Headers, now: number): Allowance[] {
  const allowances: Allowance[] = [];
  for (const name in headers) {
    if (!REMAINING.test(name)) continue;
    const sibling = (word: string): string => String(headers[name.replace('remaining', word)]);
    const [remaining, resetMs] = [Number(headers[name]), millisecondsUntil(sibling('reset'), now)];
    const [limit, countsTokens] = [Number(sibling('limit')) || Infinity, /(?<!output)-tokens/.test(name)];
    if (remaining >= 0 && resetMs <= MAX_RETRY_AFTER_MS)
      allowances.push({ name, countsTokens, limit, remaining, resetMs });
  }
  return allowances;
}

/** From a time in RFC 3339, a span such as `6m0s`, or bare seconds. NaN for anything else. */
function millisecondsUntil(reset: string, now: number): number {
  if (reset.includes('T')) return Date.parse(reset) - now;
  const spans = [...reset.matchAll(/([\d.]+)(ms|s|m|h|$)/g)];
  return spans.reduce(
    (sum, [, amount, unit]) => sum + Number(amount) * (UNIT_MS[unit || 's'] ?? 0),
    spans.length > 0 ? 0 : Number.NaN,
  );
}
