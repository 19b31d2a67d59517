import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Reply } from '../../machines/conversation.ts';
import type { Failure } from '../../machines/ending.ts';
import type { Pass } from '../../machines/rate-control.ts';
import { retryDelayMs } from '../../machines/retry.ts';
import { NO_TOKENS, type Tokens } from '../../machines/usage.ts';
import type { ResponseListener } from './exchange.ts';
import type { CallObserver, CallOutcome, ModelCall } from './model.ts';
import { ModelError } from './model-error.ts';
import type { Throttle } from './throttle.ts';

/** One call, as the model that it is for knows it. */
export interface Attemptable {
  throttle: Throttle;
  /** Set while a sibling's call warms the cache. */
  warming: Promise<void> | undefined;
  onBegun(): void;
  send(
    outputTokens: number | undefined,
    listener: ResponseListener,
  ): Promise<{ reply: Reply | ModelError; tokens: Tokens }>;
  describe(error: ModelError, attempts: number): Failure;
}

/** Sends a call when its model can take it, and again after each fault that passes. Each attempt has a grant of its own. */
export async function attempt(
  { throttle, warming, onBegun, send, describe }: Attemptable,
  { turn, signal, inputTokens, outputTokens: firstLimit }: ModelCall,
  observer: CallObserver,
): Promise<CallOutcome> {
  const ticket = throttle.takeTicket(turn);
  let [outputTokens, failures, hasWaited] = [firstLimit, 0, false];
  const wait = <T>(until: Promise<T>, tokens: Tokens = NO_TOKENS, isThrottled = true): Promise<T> => {
    hasWaited = true;
    observer.onWait(tokens, isThrottled);
    return until;
  };

  if (warming && !signal.aborted) await wait(Promise.race([warming, once(signal, 'abort')]));
  while (!signal.aborted) {
    const entry = throttle.enter(ticket, inputTokens, signal);
    const pass: Pass | undefined = entry instanceof Promise ? await wait(entry) : entry;
    if (!pass) break;
    if (hasWaited) outputTokens = await observer.onResume();
    const { reply, tokens } = await send(outputTokens, {
      onHeaders: (headers) => throttle.hear(pass, headers),
      onBegun,
    });
    const isLimit = reply instanceof ModelError && reply.reason === 'rate-limit' && reply.passes;
    if (!isLimit) throttle.end(!(reply instanceof ModelError));
    if (!(reply instanceof ModelError)) return { type: 'replied', reply, tokens };

    const { passes, retryAfterMs } = reply;
    const delayMs = isLimit
      ? throttle.refuse(pass, retryAfterMs)
      : retryDelayMs(++failures, retryAfterMs, Math.random());
    if (signal.aborted) return { type: 'aborted', tokens };
    if (!passes || delayMs === undefined)
      return { type: 'failed', failure: describe(reply, isLimit ? throttle.strikes : failures), tokens };
    // An abort ends the wait early, and the loop with it.
    const pause = wait(
      sleep(delayMs, undefined, { signal }).catch(() => undefined),
      tokens,
      isLimit,
    );
    observer.onRetry(describe(reply, 1), delayMs);
    await pause;
  }
  return { type: 'aborted', tokens: NO_TOKENS };
}
