import { QueuedCall, type Traffic } from '../../machines/calls/queued-call.ts';
import type { Reply } from '../../machines/conversation.ts';
import type { Failure } from '../../machines/ending.ts';
import { NO_TOKENS, type Tokens } from '../../machines/usage.ts';
import type { ResponseListener } from './exchange.ts';
import type { CallObserver, CallOutcome, ModelCall } from './model.ts';
import { ModelError } from './model-error.ts';
import { allowancesIn } from './rate-headers.ts';

/** One call, as the model that it is for knows it. */
export interface Attemptable {
  traffic: Traffic;
  prefix: string | undefined;
  send(
    outputTokens: number | undefined,
    listener: ResponseListener,
  ): Promise<{ reply: Reply | ModelError; tokens: Tokens }>;
  describe(error: ModelError, attempts: number): Failure;
}

/** Carries a `QueuedCall` out over HTTP. Each attempt has a grant of its own. */
export function attempt(
  { traffic, prefix, send, describe }: Attemptable,
  { signal, standing, inputTokens, outputTokens: firstLimit }: ModelCall,
  observer: CallObserver,
): Promise<CallOutcome> {
  return new Promise((resolve, reject) => {
    let [isOut, unreported] = [false, NO_TOKENS];
    const queued: QueuedCall = new QueuedCall(traffic, {
      standing,
      inputTokens,
      prefix,
      send: () => void sendOnce(firstLimit).catch(reject),
      resume: () => void observer.onResume().then(sendOnce).catch(reject),
      wait(isThrottled): void {
        observer.onWait(unreported, isThrottled);
        unreported = NO_TOKENS;
      },
    });

    async function sendOnce(outputTokens: number | undefined): Promise<void> {
      if (queued.isOver) return;
      isOut = true;
      const { reply, tokens } = await send(outputTokens, {
        onHeaders: (headers) => queued.heard(allowancesIn(headers, Date.now())),
        onBegun: () => queued.begun(),
      });
      [isOut, unreported] = [false, tokens];
      if (!(reply instanceof ModelError)) {
        queued.served();
        return finish({ type: 'replied', reply, tokens });
      }
      if (signal.aborted) return onAbort();
      const delayMs = queued.failed({ ...reply, isRateLimit: reply.reason === 'rate-limit' });
      if (delayMs === undefined) finish({ type: 'failed', failure: describe(reply, queued.failedAttempts), tokens });
      else observer.onRetry(describe(reply, 1), delayMs);
    }

    /** An attempt that is out ends by itself, and may still have used tokens. */
    function onAbort(): void {
      if (isOut) return;
      queued.abort();
      finish({ type: 'aborted', tokens: unreported });
    }

    function finish(outcome: CallOutcome): void {
      signal.removeEventListener('abort', onAbort);
      resolve(outcome);
    }

    signal.addEventListener('abort', onAbort);
    if (signal.aborted) onAbort();
    else queued.start();
  });
}
