import type { Dispatcher } from 'undici';
import type { Clock } from '../../machines/calls/clock.ts';
import { Traffic } from '../../machines/calls/queued-call.ts';
import type { Message, Preamble, Reply } from '../../machines/conversation.ts';
import type { Failure, FailureReason } from '../../machines/ending.ts';
import type { Price } from '../../machines/prices.ts';
import { messageOf } from '../../machines/text.ts';
import { estimateTokens, NO_TOKENS, type Tokens, totalTokens } from '../../machines/usage.ts';
import { BINDING_BROKEN, BINDS_REASONING } from './anthropic.ts';
import { type Attemptable, attempt } from './attempts.ts';
import type { ModelFacts } from './catalogue.ts';
import type { Connections } from './connections.ts';
import { Exchange, type ResponseListener } from './exchange.ts';
import type { CallObserver, CallOutcome, Conversation, Model, ModelCall, Tuning } from './model.ts';
import { ABORTED, ModelError } from './model-error.ts';
import { checkParts } from './reply-limits.ts';
import { encodeOpening, RequestBody } from './request-body.ts';
import type { Decoder, Wire } from './wire.ts';

export interface Endpoint extends ModelFacts {
  /** With the provider's prefix. */
  name: string;
  /** As the server knows it. */
  id: string;
  url: URL;
  key: string | undefined;
  keyVariable: string | undefined;
  wire: Wire;
  replyTokens: number;
  /** Cached input is cheaper. */
  hasDiscount: boolean;
}

export interface Transport {
  connections: Connections;
  clock: Clock;
  idleTimeoutMs: number;
  redact(text: string): string;
}

/** What all agents with one preamble share. */
interface Opening {
  bytes: Buffer;
  key: string;
}

/** A model behind an HTTP API. It retries what passes, and hands back one whole reply or none. */
export class HttpModel implements Model {
  readonly name: string;
  readonly simulated = false;
  readonly replyTokens: number;
  readonly contextWindow: number | undefined;
  readonly price: Price | undefined;
  readonly #traffic: Traffic;
  readonly #endpoint: Endpoint;
  readonly #transport: Transport;
  #request: Dispatcher.DispatchOptions;
  #isBound: boolean;
  /** Tuning that the server has refused, as "name,value". */
  readonly #rejected = new Set<string>();
  readonly #openings = new WeakMap<Preamble, Opening>();
  #hasAnswered = false;

  constructor(endpoint: Endpoint, transport: Transport) {
    const { name, id, replyTokens, maxOutputTokens = Infinity } = endpoint;
    this.name = name;
    this.replyTokens = Math.min(replyTokens, maxOutputTokens);
    this.contextWindow = endpoint.contextWindow;
    this.price = endpoint.price;
    this.#endpoint = endpoint;
    this.#transport = transport;
    this.#traffic = new Traffic(transport.clock);
    this.#isBound = BINDS_REASONING.test(id);
    this.#request = requestTo(endpoint, this.#isBound);
  }

  open(preamble: Preamble, tuning: Tuning): Conversation {
    const { wire, id, hasDiscount, replyTokens } = this.#endpoint;
    // A model that allows less than its format's usual limit is always told its own.
    const ownLimit = this.replyTokens < replyTokens ? this.replyTokens : undefined;
    let prefix: { key: string | undefined } | undefined;
    const opening = this.#openingOf(preamble);
    const body = new RequestBody(wire, opening.bytes);
    const send = async (call: ModelCall, observer: CallObserver): Promise<CallOutcome> => {
      // Servers reject a tool choice when there are no tools.
      const toolsOff = call.toolsOff && preamble.tools.length > 0;
      const isBound = this.#isBound;
      const accepted = Object.entries({ ...wire.defaults, ...tuning }).filter(
        (entry) => entry[1] !== undefined && !this.#rejected.has(entry.join()),
      );
      const options = { model: id, isBound, toolsOff, ...Object.fromEntries(accepted) };
      const close = (outputTokens = ownLimit): Buffer => body.close({ ...options, outputTokens });
      const outcome = await this.#call(close, prefix?.key, call, observer);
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
        prefix ??= { key: hasDiscount ? prefixKey(id, opening.key, call.messages[0]) : undefined };
        body.append(call.messages);
        return send(call, observer);
      },
    };
  }

  #openingOf(preamble: Preamble): Opening {
    const { wire, id } = this.#endpoint;
    const opening = this.#openings.get(preamble) ?? {
      bytes: encodeOpening(wire, id, preamble),
      key: JSON.stringify(preamble),
    };
    this.#openings.set(preamble, opening);
    return opening;
  }

  #call(
    close: (outputTokens: number | undefined) => Buffer,
    prefix: string | undefined,
    call: ModelCall,
    observer: CallObserver,
  ): Promise<CallOutcome> {
    const send: Attemptable['send'] = async (outputTokens, listener) => {
      const [body, decoder] = [close(outputTokens), this.#endpoint.wire.createDecoder(call.turn, observer.onText)];
      let hasBegun = false;
      const onBegun = (): void => {
        hasBegun = true;
        listener.onBegun();
      };
      const reply = await this.#exchange(body, decoder, call.signal, { ...listener, onBegun });
      if (!(reply instanceof ModelError)) return { reply, tokens: reply.tokens };
      // A provider goes on reading a request whose sender has hung up.
      const isBilled =
        call.signal.aborted ||
        decoder.characters > 0 ||
        (hasBegun && (reply.reason === 'network' || reply.reason === 'stalled'));
      return { reply, tokens: isBilled ? tokensOfBroken(body, decoder) : (decoder.tokens ?? NO_TOKENS) };
    };
    return attempt({ traffic: this.#traffic, prefix, send, describe: this.#describe.bind(this) }, call, observer);
  }

  async #exchange(
    body: Buffer,
    decoder: Decoder,
    signal: AbortSignal,
    listener: ResponseListener,
  ): Promise<Reply | ModelError> {
    const { connections, idleTimeoutMs } = this.#transport;
    const dispatcher = await connections.open();
    if (signal.aborted) return ABORTED;
    const exchange = new Exchange({ decoder, idleTimeoutMs, signal, hasAnswered: this.#hasAnswered, ...listener });
    dispatcher.dispatch({ ...this.#request, body }, exchange);
    const error = await exchange.over;
    this.#hasAnswered ||= exchange.answered;
    // A reply that reached its stop reason is whole and paid for, even if the connection then broke.
    if (error && error.reason !== 'network' && error.reason !== 'stalled') return error;
    try {
      const whole = decoder.finish();
      if (!whole) return error ?? new ModelError('network', 'The stream ended before the reply did', true);
      checkParts(whole.parts);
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

/** What a conversation has in common with its siblings; undefined when that is too short for the model to cache. */
function prefixKey(model: string, preambleKey: string, first: Message | undefined): string | undefined {
  const sharedTask = first?.role === 'user' ? first.text.slice(0, first.sharedCharacters ?? 0) : '';
  const key = preambleKey + sharedTask;
  const leastTokens = /haiku-4|opus-4-[56]|gemini/.test(model) ? 4096 : 1024;
  return estimateTokens(key.length) >= leastTokens ? key : undefined;
}

function requestTo({ url, wire, key }: Endpoint, isBound: boolean): Dispatcher.DispatchOptions {
  return {
    origin: url.origin,
    path: url.pathname.replace(/\/+$/, '') + wire.path + url.search.replace('?', wire.path.includes('?') ? '&' : '?'),
    method: 'POST',
    headers: { 'content-type': 'application/json', 'user-agent': 'troupe', ...wire.headers(key, isBound) },
  };
}

/** Without an estimate, a server that reports no usage, or zeros, would slip past every token limit. */
function tokensUsed(body: Buffer, { tokens, characters }: Decoder): Tokens {
  if (tokens && totalTokens(tokens) > 0) return tokens;
  return { ...NO_TOKENS, inputTokens: estimateTokens(body.length), outputTokens: estimateTokens(characters) };
}

/** A server counts the output only at the end, which a broken stream never reaches. */
function tokensOfBroken(body: Buffer, decoder: Decoder): Tokens {
  const tokens = tokensUsed(body, decoder);
  return { ...tokens, outputTokens: Math.max(tokens.outputTokens, estimateTokens(decoder.characters)) };
}
