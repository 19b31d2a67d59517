import type { Overflow } from '../../machines/compaction.ts';
import { isJsonObject } from '../../machines/conversation.ts';
import type { FailureReason } from '../../machines/ending.ts';
import { parseJson } from './wire.ts';

/** One attempt's failure. `passes` says that the same request may work if it is sent again. */
export class ModelError extends Error {
  constructor(
    readonly reason: FailureReason,
    message: string,
    readonly passes: boolean,
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}

export type Headers = Record<string, string | string[] | undefined>;

const OVERFLOW =
  /prompt is too long|request_too_large|context_length_exceeded|exceeds the context window|input token count.{0,40}exceeds the maximum|maximum (?:context|prompt) length is|exceeds the available context size|exceed_context_size_error|context size has been exceeded|range of input length should be|exceeded model token limit|no user query found/i;
const SIZE_TOLD =
  /(?:too long: |resulted in |requested (?:about )?|request \(|token count \(|request (?:contains|has) )(\d+)/i;
const WINDOW_TOLD =
  /(?:tokens > |(?:context|prompt) length is (?:only )?|context size \(|allowed \(|should be \[1, |token limit: )(\d+)/i;
const OUT_OF_CREDIT = /insufficient_quota|spend_limit|credit_balance_exhausted|credit balance is too low/;
const NO_SUCH_MODEL = /model_not_found|model not exist|not a valid model|invalid model/i;
/** Groq reports the model's own bad tool call as a 400. Another sample is likely to be valid. */
const BAD_SAMPLE = /tool_use_failed/;

/** For errors that arrive inside a stream, with no status of their own. */
const STATUS_OF_TYPE: Record<string, number> = {
  invalid_request_error: 400,
  authentication_error: 401,
  billing_error: 402,
  permission_error: 403,
  not_found_error: 404,
  rate_limit_error: 429,
};

export function errorFromResponse(status: number, headers: Headers, body: string, now: number): ModelError {
  const { reason, passes } = classify(status, body);
  const advice = headers['x-should-retry'];
  const mayPass = advice === undefined || reason === 'quota' || reason === 'context' ? passes : advice === 'true';
  const cause = headers.location ? `The base URL has moved to ${headers.location}` : explain(body);
  return new ModelError(reason, `HTTP ${status}: ${cause}`, mayPass, retryAfterMs(headers, now));
}

export function errorFromEvent(error: unknown): ModelError {
  const { type, code, status_code } = isJsonObject(error) ? error : {};
  const status = [status_code, code].find((value) => typeof value === 'number') ?? STATUS_OF_TYPE[String(type)];
  const body = JSON.stringify({ error });
  const { reason, passes } = classify(status ?? 500, body);
  return new ModelError(reason, explain(body), passes);
}

/** The figures in a server's words about a request that was too large. */
export function overflowIn(message: string): Overflow {
  const [tokens, window] = [SIZE_TOLD, WINDOW_TOLD].map((figure) => Number(figure.exec(message)?.[1]) || undefined);
  return { tokens, window };
}

function classify(status: number, body: string): { reason: FailureReason; passes: boolean } {
  if (status === 402 || OUT_OF_CREDIT.test(body)) return { reason: 'quota', passes: false };
  if (status === 429) return { reason: 'rate-limit', passes: true };
  if (status === 413 || OVERFLOW.test(body)) return { reason: 'context', passes: false };
  if (status === 401 || status === 403) return { reason: 'auth', passes: false };
  if (status === 404 || NO_SUCH_MODEL.test(body)) return { reason: 'unknown-model', passes: false };
  return { reason: 'provider', passes: status >= 500 || status === 408 || status === 409 || BAD_SAMPLE.test(body) };
}

/** The server's own words, on one line. */
export function explain(body: string): string {
  const parsed = parseJson(body);
  const error = isJsonObject(parsed) ? (parsed.error ?? parsed) : undefined;
  const message = isJsonObject(error) ? error.message : error;
  return (typeof message === 'string' ? message : body).replace(/\s+/g, ' ').trim() || 'no explanation';
}

function retryAfterMs(headers: Headers, now: number): number | undefined {
  const after = String(headers['retry-after']);
  const readings = [Number(headers['retry-after-ms']), Number(after) * 1000, Date.parse(after) - now];
  return readings.find((ms) => ms >= 0);
}
