import { setTimeout as sleep } from 'node:timers/promises';
import type { Dispatcher } from 'undici';
import type { Preamble, Reply } from '../../machines/conversation.ts';
import type { Failure, FailureReason } from '../../machines/ending.ts';
import { retryDelayMs } from '../../machines/retry.ts';
import { messageOf } from '../../machines/text.ts';
import { addTokens, estimateTokens, NO_TOKENS, type Tokens, totalTokens } from '../../machines/usage.ts';
import { BINDING_BROKEN, BINDS_REASONING } from './anthropic.ts';
import type { Connections } from './connections.ts';
import { Exchange } from './exchange.ts';
import type { CallObserver, CallOutcome, Conversation, Model, ModelCall, Tuning } from './model.ts';
import { ModelError } from './model-error.ts';
import { RequestBody } from './request-body.ts';
import type { Decoder, Wire } from './wire.ts';

export interface Endpoint {
  /** With the provider's prefix. */
  name: string;
  /** As the server knows it. */
  id: string;
  url: URL;
  key: string | undefined;
  keyVariable: string | undefined;
  wire: Wire;
  replyTokens: number;
}

export interface Transport {
  connections: Connections;
  idleTimeoutMs: number;
  redact(text: string): string;
}

/** A model behind an HTTP API. It retries what passes, and hands back one whole reply or none. */
export class HttpModel implements Model {
  readonly name: string;
  readonly simulated = false;
  readonly replyTokens: number;
  readonly #endpoint: Endpoint;
  readonly #transport: Transport;
  #request: Dispatcher.DispatchOptions;
  #isBound: boolean;
  /** Tuning that the server has refused, as "name,value". */
  readonly #rejected = new Set<string>();
  #hasAnswered = false;
  #replies = 0;

  constructor(endpoint: Endpoint, transport: Transport) {
    const { name, id, replyTokens } = endpoint;
    this.name = name;
    this.replyTokens = replyTokens;
    this.#endpoint = endpoint;
    this.#transport = transport;
    this.#isBound = BINDS_REASONING.test(id);
    this.#request = requestTo(endpoint, this.#isBound);
  }

  open(preamble: Preamble, tuning: Tuning): Conversation {
    const { wire, id } = this.#endpoint;
    const body = new RequestBody(wire, id, preamble);
    const send = async (call: ModelCall, observer: CallObserver): Promise<CallOutcome> => {
      const { turn, toolsOff, outputTokens, signal } = call;
      const isBound = this.#isBound;
      const accepted = Object.entries(tuning).filter(
        (entry) => entry[1] !== undefined && !this.#rejected.has(entry.join()),
      );
      const options = { model: id, isBound, toolsOff, outputTokens, ...Object.fromEntries(accepted) };
      const outcome = await this.#call(body.close(options), turn, signal, observer);
      if (outcome.type === 'failed' && !isBound && BINDING_BROKEN.test(outcome.failure.error)) {
        [this.#isBound, this.#request] = [true, requestTo(this.#endpoint, true)];
        return send(call, observer);
      }
      const culprit =
        outcome.type === 'failed' &&
        accepted.find(
          ([name]) => /^HTTP 4/.test(outcome.failure.error) && outcome.failure.error.toLowerCase().includes(name),
        );
      if (!culprit) return outcome;
      this.#rejected.add(culprit.join());
      observer.onFallback(`${this.name} does not take the ${culprit.join(' ')}, and runs at its default.`, this.name);
      return send(call, observer);
    };
    return {
      call(call, observer): Promise<CallOutcome> {
        body.append(call.messages);
        return send(call, observer);
      },
    };
  }

  async #call(body: Buffer, turn: number, signal: AbortSignal, observer: CallObserver): Promise<CallOutcome> {
    let tokens: Tokens = NO_TOKENS;
    let failures = 0;
    let repliesAtLastFailure = this.#replies;
    while (!signal.aborted) {
      const decoder = this.#endpoint.wire.createDecoder(turn, observer.onText);
      const reply = await this.#attempt(body, decoder, signal);
      if (!(reply instanceof ModelError)) return { type: 'replied', reply, tokens: addTokens(tokens, reply.tokens) };
      tokens = addTokens(tokens, decoder.characters > 0 ? tokensUsed(body, decoder) : (decoder.tokens ?? NO_TOKENS));
      if (signal.aborted) break;

      // While other calls get through, a rate limit is a queue and not a fault.
      const isQueue = reply.reason === 'rate-limit' && this.#replies > repliesAtLastFailure;
      failures = isQueue ? Math.max(failures, 1) : failures + 1;
      repliesAtLastFailure = this.#replies;
      const delayMs = reply.passes ? retryDelayMs(failures, reply.retryAfterMs, Math.random()) : undefined;
      if (delayMs === undefined) return { type: 'failed', failure: this.#describe(reply, failures), tokens };
      observer.onRetry(this.#describe(reply, 1), delayMs);
      // An abort ends the wait early, and the loop with it.
      await sleep(delayMs, undefined, { signal }).catch(() => {});
      observer.onResume();
    }
    return { type: 'aborted', tokens };
  }

  async #attempt(body: Buffer, decoder: Decoder, signal: AbortSignal): Promise<Reply | ModelError> {
    const { connections, idleTimeoutMs } = this.#transport;
    const dispatcher = await connections.open();
    if (signal.aborted) return new ModelError('network', 'The call was aborted', false);
    const exchange = new Exchange({ decoder, idleTimeoutMs, signal, hasAnswered: this.#hasAnswered });
    dispatcher.dispatch({ ...this.#request, body }, exchange);
    const error = await exchange.over;
    this.#hasAnswered ||= exchange.answered;
    // A reply that reached its stop reason is whole and paid for, even if the connection then broke.
    if (error && error.reason !== 'network' && error.reason !== 'stalled') return error;
    try {
      const whole = decoder.finish();
      if (!whole) return error ?? new ModelError('network', 'The stream ended before the reply did', true);
      this.#replies++;
      return { ...whole, tokens: tokensUsed(body, decoder) };
    } catch (thrown) {
      return thrown instanceof ModelError ? thrown : new ModelError('provider', messageOf(thrown), true);
    }
  }

  #describe({ reason, message, retryAfterMs }: ModelError, attempts: number): Failure {
    const { url, id, keyVariable } = this.#endpoint;
    const fixes: Partial<Record<FailureReason, string>> = {
      auth: ` Check ${keyVariable ?? 'the key'}.`,
      'unknown-model': ` Check the model id "${id}" and the base URL, ${url.origin}${url.pathname}`,
      network: ` Check that ${url.origin} is up, and the proxy variables.`,
      provider: /max_(?:completion_)?tokens/.test(message) ? ' Set --max-output-tokens to what this model allows.' : '',
      context: " The request does not fit the model's context window.",
      'rate-limit': retryAfterMs ? ` The server asks for a wait of ${Math.ceil(retryAfterMs / 1000)} s.` : '',
    };
    const cause = this.#transport.redact(message).slice(0, 500).replace(/\.$/, '');
    return { reason, error: `${cause}${attempts > 1 ? ` (${attempts} attempts)` : ''}.${fixes[reason] ?? ''}` };
  }
}

function requestTo({ url, wire, key }: Endpoint, isBound: boolean): Dispatcher.DispatchOptions {
  return {
    origin: url.origin,
    path: url.pathname.replace(/\/+$/, '') + wire.path + url.search,
    method: 'POST',
    headers: { 'content-type': 'application/json', 'user-agent': 'troupe', ...wire.headers(key, isBound) },
  };
}

/** Without an estimate, a server that reports no usage, or zeros, would slip past every token limit. */
function tokensUsed(body: Buffer, { tokens, characters }: Decoder): Tokens {
  if (tokens && totalTokens(tokens) > 0) return tokens;
  return { ...NO_TOKENS, inputTokens: estimateTokens(body.length), outputTokens: estimateTokens(characters) };
}
