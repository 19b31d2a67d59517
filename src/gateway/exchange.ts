import { createParser } from 'eventsource-parser';
import type { Dispatcher } from 'undici';
import { isJsonObject, type JsonObject } from '../../machines/conversation.ts';
import { messageOf } from '../../machines/text.ts';
import { parseJson } from '../json.ts';
import { ABORTED, errorFromResponse, explain, type Headers, ModelError } from './model-error.ts';
import { MAX_REPLY_CHARACTERS } from './reply-limits.ts';
import type { Decoder } from './wire.ts';

const MAX_STREAM_MIB = 64;
/** How long a server may keep a response open after its last event or an error status, before the connection is given up. */
const LINGER_MS = 1000;

/** These mean a wrong address or certificate, unless the server has answered before. */
const UNREACHABLE = /ECONNREFUSED|ENOTFOUND|CERT|SSL|TLS|UND_ERR_INVALID_ARG|UND_ERR_ABORTED/;

export interface ResponseListener {
  onHeaders(headers: Headers): void;
  /** The first bytes of a reply have come. */
  onBegun(): void;
}

export interface ExchangeOptions extends ResponseListener {
  decoder: Decoder;
  idleTimeoutMs: number;
  signal: AbortSignal;
  hasAnswered: boolean;
}

/** One HTTP request, streamed into a decoder. */
export class Exchange implements Dispatcher.DispatchHandler {
  /** Resolves when the response is over, with the reason if it ended badly. */
  readonly over: Promise<ModelError | undefined>;
  answered = false;
  readonly #options: ExchangeOptions;
  readonly #utf8 = new TextDecoder();
  readonly #events = createParser({ onEvent: ({ data }) => this.#decode(data) });
  readonly #onAbort = (): void => this.#abandon(ABORTED);
  #resolve: ((error: ModelError | undefined) => void) | undefined;
  #controller: Dispatcher.DispatchController | undefined;
  #progressAt = performance.now();
  #idleTimer: NodeJS.Timeout | undefined;
  #lingerTimer: NodeJS.Timeout | undefined;
  #status = 0;
  #headers: Headers = {};
  /** Set when the response is not a stream: an error, or a reply from a server that does not stream. */
  #wholeBody: string | undefined;
  #bytes = 0;

  constructor(options: ExchangeOptions) {
    this.#options = options;
    this.over = new Promise((resolve) => {
      this.#resolve = resolve;
    });
    this.#checkProgress();
    options.signal.addEventListener('abort', this.#onAbort);
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.#controller = controller;
    if (!this.#resolve) controller.abort(new Error('The call ended before it was sent.'));
  }

  onResponseStart(_: Dispatcher.DispatchController, status: number, headers: Headers): void {
    this.answered = true;
    this.#status = status;
    this.#headers = headers;
    this.#options.onHeaders(headers);
    const isWhole = status >= 300 || /application\/json|text\/html/.test(String(headers['content-type']));
    if (status >= 300)
      this.#lingerTimer = setTimeout(() => this.#controller?.abort(new Error('The body stalled.')), LINGER_MS);
    this.#wholeBody = isWhole ? '' : undefined;
  }

  onResponseData(_: Dispatcher.DispatchController, chunk: Buffer): void {
    if (!this.#resolve) return;
    const { decoder } = this.#options;
    const before = decoder.characters;
    const text = this.#utf8.decode(chunk, { stream: true });
    if (this.#bytes === 0 && this.#status < 300) this.#options.onBegun();
    this.#bytes += chunk.length;
    if (this.#wholeBody === undefined) this.#events.feed(text);
    else this.#wholeBody += text;

    if (this.#bytes > MAX_STREAM_MIB * 2 ** 20 || decoder.characters > MAX_REPLY_CHARACTERS) {
      const limits = `${MAX_STREAM_MIB} MiB of stream or ${MAX_REPLY_CHARACTERS / 1e6} million characters`;
      this.#abandon(new ModelError('oversized', `The reply did not end within ${limits}`, false));
    } else if (decoder.ended) {
      this.#lingerTimer = setTimeout(
        () => this.#controller?.abort(new Error('The response was left open.')),
        LINGER_MS,
      );
      this.#end(undefined);
    } else if (decoder.characters > before) {
      this.#progressAt = performance.now();
    }
  }

  onResponseEnd(): void {
    clearTimeout(this.#lingerTimer);
    // A server may leave out the blank line after its last event.
    if (this.#wholeBody === undefined) this.#events.feed('\n\n');
    else if (this.#status < 300) this.#end(decodeWhole(this.#wholeBody, this.#options.decoder));
    this.#end(undefined);
  }

  onResponseError(_: Dispatcher.DispatchController, error: NodeJS.ErrnoException): void {
    clearTimeout(this.#lingerTimer);
    if (!this.#resolve) return;
    const passes = this.answered || this.#options.hasAnswered || !UNREACHABLE.test(error.code ?? '');
    this.#end(new ModelError('network', `The connection failed: ${error.message || error.code}`, passes));
  }

  /** The timer is not moved at each event, which would cost as much as decoding it. */
  #checkProgress(): void {
    const { idleTimeoutMs } = this.#options;
    const leftMs = this.#progressAt + idleTimeoutMs - performance.now();
    if (leftMs > 0) this.#idleTimer = setTimeout(() => this.#checkProgress(), leftMs);
    else this.#abandon(new ModelError('stalled', `The reply made no progress for ${idleTimeoutMs / 1000} s`, true));
  }

  #decode(data: string): void {
    if (!data || !this.#resolve) return;
    try {
      this.#options.decoder.push(data);
    } catch (error) {
      const garbled = new ModelError('provider', `The stream is not in the API's format (${messageOf(error)})`, true);
      this.#abandon(error instanceof ModelError ? error : garbled);
    }
  }

  #abandon(error: ModelError): void {
    this.#end(error);
    // Closing sockets is most of a large cancel, so the threads hear of it first, and stop meanwhile.
    setImmediate(() => this.#controller?.abort(error));
  }

  #end(error: ModelError | undefined): void {
    clearTimeout(this.#idleTimer);
    this.#options.signal.removeEventListener('abort', this.#onAbort);
    // An error status is the cause, even if its body then breaks off.
    const refusal =
      this.#status >= 300 && errorFromResponse(this.#status, this.#headers, this.#wholeBody ?? '', Date.now());
    this.#resolve?.(refusal || error);
    this.#resolve = undefined;
  }
}

/** A whole response that is neither a reply nor an error object comes from the wrong address. */
function decodeWhole(body: string, decoder: Decoder): ModelError | undefined {
  try {
    decoder.push(body);
    if (decoder.finish()) return undefined;
  } catch (error) {
    if (error instanceof ModelError && isJsonObject((parseJson(body) as JsonObject).error)) return error;
  }
  return new ModelError('provider', `This is not a model's reply, so check the base URL: ${explain(body)}`, false);
}
