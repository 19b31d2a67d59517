import * as z from 'zod/mini';
import { IN_ENGLISH } from '../../actors/tool.ts';
import { Traffic } from '../../machines/calls/queued-call.ts';
import type { JsonObject, Message, Part, Preamble, Reply } from '../../machines/conversation.ts';
import type { Price } from '../../machines/prices.ts';
import { messageOf } from '../../machines/text.ts';
import { estimateTokens, NO_TOKENS, type Tokens } from '../../machines/usage.ts';
import { type Attemptable, attempt } from './attempts.ts';
import type { ModelFacts } from './catalogue.ts';
import type { Transport } from './http-model.ts';
import type { CallObserver, CallOutcome, Conversation, Model, ModelCall, Tuning } from './model.ts';
import { ABORTED, errorFromResponse, ModelError } from './model-error.ts';
import type { Provider } from './providers.ts';
import { checkParts, MAX_REPLY_CHARACTERS } from './reply-limits.ts';
import { toolCall, withUniqueIds } from './wire.ts';

/** A provider in the host's own process. */
export interface HostProvider extends Pick<Provider, 'tiers'> {
  /** An error with an HTTP `status` is treated as that response would be, so a 429 or a 5xx is retried. */
  reply(
    request: HostRequest,
    context: { signal: AbortSignal; onText(text: string): void },
  ): HostReply | Promise<HostReply>;
  /** Its runs are labelled as simulated. */
  simulated?: boolean;
}

export interface HostRequest extends Preamble, Tuning {
  /** Without the provider's name. */
  model: string;
  /** The whole history. Earlier messages are the same objects from call to call, and must not be changed. */
  messages: readonly Message[];
  /** The reply may make no calls. */
  toolsOff: boolean;
  maxOutputTokens: number | undefined;
}

/** Without `usage`, tokens are estimated. */
export type HostReply =
  | string
  | {
      text?: string;
      calls?: { name: string; input?: JsonObject; id?: string }[];
      stop?: 'output-limit' | 'refusal';
      usage?: Partial<Tokens>;
    };

const REPLY_TOKENS = 8192;

const count = z.optional(z.number().check(z.minimum(0)));
const hostReply = z.strictObject({
  text: z.optional(z.string()),
  calls: z.optional(
    z.array(
      z.object({ name: z.string(), input: z.optional(z.record(z.string(), z.unknown())), id: z.optional(z.string()) }),
    ),
  ),
  stop: z.optional(z.enum(['output-limit', 'refusal'])),
  usage: z.optional(
    z.strictObject({ inputTokens: count, cacheReadTokens: count, cacheWriteTokens: count, outputTokens: count }),
  ),
});

const TOO_LONG = new ModelError(
  'oversized',
  `The reply is over ${MAX_REPLY_CHARACTERS / 1e6} million characters.`,
  false,
);

/** It has the same queue, retries and limit on silence as a model behind HTTP. */
export class HostModel implements Model {
  readonly simulated: boolean;
  readonly replyTokens: number;
  readonly contextWindow: number | undefined;
  readonly price: Price | undefined;
  readonly #provider: HostProvider;
  readonly #transport: Omit<Transport, 'connections'>;
  readonly #traffic: Traffic;

  constructor(
    readonly name: string,
    provider: HostProvider,
    { maxOutputTokens = REPLY_TOKENS, contextWindow, price }: ModelFacts,
    transport: Omit<Transport, 'connections'>,
  ) {
    this.simulated = provider.simulated ?? false;
    this.replyTokens = maxOutputTokens;
    this.contextWindow = contextWindow;
    this.price = price;
    this.#provider = provider;
    this.#transport = transport;
    this.#traffic = new Traffic(transport.clock);
  }

  open(preamble: Preamble, tuning: Tuning): Conversation {
    let messages: Message[] = [];
    const call = (asked: ModelCall, observer: CallObserver): Promise<CallOutcome> => {
      messages = [...messages, ...asked.messages];
      const request = {
        ...preamble,
        ...tuning,
        model: this.name.replace(/^[^/]*\//, ''),
        messages,
        toolsOff: asked.toolsOff,
      };
      const send: Attemptable['send'] = async (maxOutputTokens) => {
        const reply = await this.#ask({ ...request, maxOutputTokens }, asked, observer).catch(asModelError);
        return { reply, tokens: reply instanceof ModelError ? NO_TOKENS : reply.tokens };
      };
      const describe: Attemptable['describe'] = ({ reason, message }) => ({
        reason,
        error: this.#transport.redact(message),
      });
      return attempt({ traffic: this.#traffic, prefix: undefined, send, describe }, asked, observer);
    };
    return { call };
  }

  /** The host's code may ignore the signal, so the wait for it ends here. */
  async #ask(request: HostRequest, call: ModelCall, observer: CallObserver): Promise<Reply> {
    const [{ idleTimeoutMs }, over] = [this.#transport, new AbortController()];
    const stall = (): void => over.abort(new ModelError('stalled', `It gave nothing for ${idleTimeoutMs} ms`, true));
    const stop = (): void => over.abort(ABORTED);
    const [timer, { signal }] = [setTimeout(stall, idleTimeoutMs), over];
    const abandoned = new Promise<never>((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
    let streamed = '';
    const onText = (text: string): void => {
      if (streamed.length + String(text).length > MAX_REPLY_CHARACTERS) over.abort(TOO_LONG);
      if (signal.aborted) return;
      streamed += text;
      timer.refresh();
      observer.onText(String(text));
    };
    call.signal.addEventListener('abort', stop);
    try {
      const given = await Promise.race([abandoned, (async () => this.#provider.reply(request, { signal, onText }))()]);
      const { text = streamed, ...rest } = parsed(given);
      if (text.length + JSON.stringify(rest).length > MAX_REPLY_CHARACTERS) throw TOO_LONG;
      if (!streamed) observer.onText(text);
      return replyOf({ text, ...rest }, call);
    } finally {
      clearTimeout(timer);
      call.signal.removeEventListener('abort', stop);
      stop();
    }
  }
}

function parsed(given: unknown): z.output<typeof hostReply> {
  // Through JSON, since the reply has to cross threads and be journalled.
  const plain = typeof given === 'string' ? { text: given } : JSON.parse(JSON.stringify(given ?? null));
  const { data, error } = z.safeParse(hostReply, plain, IN_ENGLISH);
  if (data) return data;
  const [issue] = error.issues;
  throw new Error(`its reply is wrong at ${issue?.path.join('.') || 'the top'}: ${issue?.message}`);
}

function replyOf(
  { text, calls = [], stop, usage }: z.output<typeof hostReply>,
  { turn, inputTokens }: ModelCall,
): Reply {
  const parts = withUniqueIds<Part>(
    [
      ...(text ? [{ type: 'text' as const, text }] : []),
      ...calls.map(({ name, input = {}, id = '' }) => toolCall(id, name, JSON.stringify(input))),
    ],
    turn,
  );
  checkParts(parts);
  const tokens = {
    ...NO_TOKENS,
    ...(usage ?? { inputTokens, outputTokens: estimateTokens(JSON.stringify(parts).length) }),
  };
  return { parts, stop: stop ?? (calls.length > 0 ? 'for-calls' : 'finished'), tokens };
}

function asModelError(error: unknown): ModelError {
  if (error instanceof ModelError) return error;
  const { status, retryAfterMs } = (error ?? {}) as { status?: unknown; retryAfterMs?: unknown };
  if (typeof status !== 'number') return new ModelError('provider', `The provider failed: ${messageOf(error)}`, false);
  return errorFromResponse(status, { 'retry-after-ms': String(retryAfterMs) }, messageOf(error), Date.now());
}
