import { callsOf, type Message, portable } from '../../machines/conversation.ts';
import { costOf } from '../../machines/prices.ts';
import type { ModelFailure, TurnRequest } from '../../machines/protocol.ts';
import type { Standing } from '../../machines/supervisor/standing.ts';
import { promptTokens, type Tokens } from '../../machines/usage.ts';
import type { CallObserver, CallOutcome, Conversation, Model, ModelCall } from '../gateway/model.ts';
import { overflowIn } from '../gateway/model-error.ts';
import { spendingOf, type Usage } from './results.ts';
import type { Seat } from './seat.ts';

export interface Grant {
  wrapUp: boolean;
  outputTokens: number | undefined;
  standing: Standing;
}

/** A reply that is in the journal, a summary, or why there is neither. */
export type TurnOutcome = (CallOutcome & { type: 'replied'; isSummary: boolean }) | ModelFailure | undefined;

/** Of what the input leaves of the window. The rest allows for the input being an estimate. */
const REPLY_SHARE = 0.9;
const PAST_WINDOW: ModelFailure = {
  failure: { reason: 'context', error: "The reply ran past the model's context window." },
  overflow: {},
};
const OUTCOME_UNKNOWN: ModelFailure = {
  failure: {
    reason: 'remote',
    error: 'The run was interrupted after the task was sent. Its outcome is unknown, and it was not sent again.',
  },
};

/** One agent's model calls. A call that has been asked for goes on if the actor dies, since its reply is paid for. */
export class Turns {
  readonly #seat: Seat;
  #current: { conversation: Conversation; offersPaging: boolean } | undefined;
  /** What the actor has asked for, until it is granted. */
  #request: (TurnRequest & { isDeferred?: boolean; finish(): void }) | undefined;
  #over: Promise<void> | undefined;
  #hasReplied = false;
  /** The size of the last request, by the server's count. */
  #countedTokens = 0;
  /** Set while a call that had to wait asks for a new grant. */
  #onGrant: ((grant: Grant) => void) | undefined;

  constructor(seat: Seat) {
    this.#seat = seat;
  }

  ask(request: TurnRequest): void {
    const { log } = this.#seat;
    this.#over = new Promise((finish) => {
      this.#request = { ...request, finish };
    });
    this.#askSupervisor(request);
    if (!this.#request) return;
    this.#request.isDeferred = true;
    log.enter('waitingForTurn');
    this.#seat.post({ type: 'turn-deferred' });
  }

  /** Resolves when no call is asked for or out. The next one starts a conversation from the journal. */
  async forgetActor(): Promise<void> {
    await Promise.race([this.#over, this.#seat.stopped()]);
    this.#current = undefined;
  }

  /** Only a grant leads here, so no actor can go round a budget. */
  async take(grant: Grant): Promise<TurnOutcome> {
    this.#onGrant?.(grant);
    const request = this.#request;
    this.#request = undefined;
    if (!request || this.#seat.signal.aborted) return undefined;
    if (request.isDeferred) this.#seat.post({ type: 'turn-granted' });
    try {
      return await this.#call(request, grant);
    } finally {
      request.finish();
    }
  }

  async #call(request: TurnRequest, grant: Grant): Promise<TurnOutcome> {
    const { log, run, role, signal, outputs } = this.#seat;
    const { summary, inputTokens } = request;
    if (role.definition.remote && this.#wasTaskSent()) return OUTCOME_UNKNOWN;
    const { conversation, messages } = this.#conversationFor(request);
    const call: ModelCall = {
      messages,
      turn: log.dossier.replies + 1,
      toolsOff: summary?.toolsOff ?? grant.wrapUp,
      inputTokens,
      outputTokens: this.#outputLimit(request, grant),
      standing: grant.standing,
      signal,
    };
    log.callStarted(Boolean(summary));
    // What the model is about to see must not be forgotten.
    if (!run.journal.flush()) return undefined;
    const outcome = await conversation.call(call, this.#observer(request));
    const reply = outcome.type === 'replied' && outcome.reply.stop !== 'context-limit' ? outcome.reply : undefined;
    const usage = this.#usageOf(outcome.tokens);
    log.callEnded(usage, reply, grant.wrapUp);
    this.#tellSpent(usage, !reply && !summary, reply && !summary && callsOf(reply.parts).length === 0);
    if (reply) this.#countedTokens = promptTokens(reply.tokens);
    this.#hasReplied ||= outcome.type === 'replied';
    if (outcome.type === 'replied') return reply ? { ...outcome, isSummary: Boolean(summary) } : PAST_WINDOW;
    if (outcome.type === 'aborted') return undefined;
    const overflow = outcome.failure.reason === 'context' ? overflowIn(outcome.failure.error) : undefined;
    outputs.window = Math.min(outputs.window, overflow?.window ?? Infinity);
    const isLowered =
      !summary && inputTokens < outputs.window && this.#outputLimit(request, grant) !== call.outputTokens;
    return { failure: outcome.failure, overflow: overflow && { ...overflow, lowersOutputLimit: isLowered } };
  }

  #askSupervisor(request: TurnRequest, isResumed = false): void {
    const [{ stage, key: agent }, { inputTokens, summary }] = [this.#seat, request];
    const [mostTokens, { price }] = [this.#mostTokensOf(request), this.#model()];
    stage.tell({ type: 'ask-turn', agent, inputTokens, mostTokens, price, isSummary: Boolean(summary), isResumed });
  }

  /** No token is shorter than a byte. */
  #mostTokensOf({ messages, isNewContext }: TurnRequest): number | undefined {
    const { run, preamble } = this.#seat;
    if (Math.min(run.budget.maxTokens, run.budget.maxCost) === Infinity) return undefined;
    const counted = isNewContext ? 0 : this.#countedTokens;
    return counted + Buffer.byteLength(JSON.stringify(counted > 0 ? messages : [preamble, messages]));
  }

  /** Some servers refuse a request whose input and output limit together are over the window. */
  #outputLimit({ summary, inputTokens }: TurnRequest, grant: Grant | undefined): number | undefined {
    const { role, outputs } = this.#seat;
    const limit = grant?.outputTokens ?? role.outputTokens;
    if (summary) return Math.min(summary.outputTokens, limit ?? role.budget.replyTokens);
    return limit && Math.min(limit, Math.max(1, Math.floor(REPLY_SHARE * (outputs.window - inputTokens))));
  }

  /** At the price of the model that answered. */
  #usageOf(tokens: Tokens): Usage {
    const { role, stage, log } = this.#seat;
    const price = role.definition.remote ? undefined : stage.gateway.model(log.dossier.facts.model).price;
    return { ...tokens, costUsd: price ? costOf(tokens, price) : null };
  }

  #tellSpent(usage: Usage, returnsTurn: boolean, isAnswer = false): void {
    const { stage, key: agent } = this.#seat;
    stage.tell({ type: 'spent', agent, ...spendingOf(usage), outputTokens: usage.outputTokens, returnsTurn, isAnswer });
  }

  /** A remote agent acts on the world, so its task is a side effect. */
  #wasTaskSent(): boolean {
    const { run, id } = this.#seat;
    const last = run.journal.entriesOf(id).findLast(({ type }) => type === 'effect' || type === 'reply');
    return last?.type === 'effect';
  }

  #conversationFor({
    messages,
    isNewContext,
  }: TurnRequest): Pick<ModelCall, 'messages'> & { conversation: Conversation } {
    const seat = this.#seat;
    const { offersPaging } = seat;
    if (!isNewContext && this.#current?.offersPaging === offersPaging) return { ...this.#current, messages };
    const model = this.#model();
    const history = isNewContext ? messages : seat.recall().context.messages;
    const isForeign = [...seat.log.dossier.models].some((name) => providerOf(name) !== providerOf(model.name));
    this.#current = { conversation: model.open(seat.preamble, seat.role.tuning), offersPaging };
    const [first, ...rest] = isForeign ? portable(history) : history;
    return { ...this.#current, messages: [{ ...first, sharedCharacters: seat.sharedCharacters } as Message, ...rest] };
  }

  /** Once a model has answered, there is no more falling back to another. */
  #model(): Model {
    const { role, stage, log } = this.#seat;
    return this.#hasReplied && !role.definition.remote ? stage.gateway.model(log.dossier.facts.model) : role.model;
  }

  #observer(request: TurnRequest): CallObserver {
    const seat = this.#seat;
    const { stage, key: agent, log, run } = seat;
    let hasGrant = true;
    return {
      onText: log.streamed,
      onSideEffect: (): void => {
        log.record({ type: 'effect', call: 0 });
        if (!run.journal.flush()) throw new Error('its task was not sent, because the journal cannot be written');
      },
      onRetry: (failure, delayMs): void => log.retrying(failure, delayMs),
      onWait: (tokens, isThrottled): void => {
        const usage = this.#usageOf(tokens);
        log.attemptEnded(usage);
        log.enter('waitingForTurn');
        if (hasGrant) this.#tellSpent(usage, !request.summary);
        hasGrant = false;
        if (isThrottled) stage.tell({ type: 'throttled', agent });
      },
      onResume: async (): Promise<number | undefined> => {
        const granted = new Promise<Grant>((resolve) => {
          this.#onGrant = resolve;
        });
        this.#askSupervisor(request, true);
        const grant = await Promise.race([granted, seat.stopped()]);
        [this.#onGrant, hasGrant] = [undefined, true];
        log.retried();
        return this.#outputLimit(request, grant);
      },
      onFallback: (warning, model): void => {
        run.warn(warning);
        log.dossier.facts.model = model;
      },
    };
  }
}

function providerOf(model: string): string | undefined {
  return model.split('/')[0];
}
