import type { FailureReason } from '../../machines/ending.ts';
import type { CallOutcome, Conversation, Model } from './model.ts';

const CANNOT_BE_HAD: FailureReason[] = ['unknown-model', 'auth', 'quota', 'network'];

/** Only the server knows whether it has a model. If an agent's first call shows that it does not, the parent's takes over. */
export function withFallback(wanted: Model, parent: Model): Model {
  let warning: string | undefined;
  return {
    name: wanted.name,
    simulated: wanted.simulated,
    replyTokens: Math.min(wanted.replyTokens, parent.replyTokens),
    contextWindow: wanted.contextWindow,
    // Either may answer the first call.
    price: wanted.price && (wanted.price.output < (parent.price?.output ?? 0) ? parent.price : wanted.price),
    open(preamble, tuning): Conversation {
      let chosen: Conversation | undefined;
      return {
        async call(call, observer): Promise<CallOutcome> {
          if (chosen) return chosen.call(call, observer);
          if (!warning) {
            chosen = wanted.open(preamble, tuning);
            const outcome = await chosen.call(call, observer);
            if (outcome.type !== 'failed' || !CANNOT_BE_HAD.includes(outcome.failure.reason)) return outcome;
            warning = `The model ${wanted.name} cannot be had, so its agents get their parent's. ${outcome.failure.error}`;
          }
          observer.onFallback(warning, parent.name);
          chosen = parent.open(preamble, tuning);
          return chosen.call(call, observer);
        },
      };
    },
  };
}
