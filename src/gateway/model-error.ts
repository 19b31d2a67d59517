import type { Overflow } from '../../machines/compaction.ts';
import { isJsonObject } from '../../machines/conversation.ts';
import type { FailureReason } from '../../machines/ending.ts';
import { parseJson } from '../json.ts';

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

/** Shared, since a cancel can end thousands of calls at once. */
export const ABORTED: ModelError = new ModelError('network', 'The call was aborted', false);

export type Headers = Record<string, string | string[] | undefined>;

/** One request is larger than a minute's limit, so no wait will let it through. */
const OVER_THE_RATE = /Request too large.*Limit (\d+), Requested (\d+)/i;
const OVERFLOW =
  /prompt is too long|request_too_large|context_length_exceeded|exceeds the context window|input token count.{0,40}exceeds the maximum|maximum (?:context|prompt) length is|exceeds the available context size|exceed_context_size_error|context size has been exceeded|range of input length should be|exceeded model token limit|no user query found/i;
const SIZE_TOLD =
  /(?:too long: |resulted in |requested (?:about )?|request \(|token count \(|request (?:contains|has) )(\d+)/i;
const WINDOW_TOLD =
  /(?:tokens > |(?:context|prompt) length is (?:only )?|context size \(|allowed \(?|should be \[1, |token limit: )(\d+)/i;
const OUT_OF_CREDIT =
  /insufficient_quota|spend_limit|credit_balance_exhausted|credit balance is too low|credits are depleted|spending cap/;
/** Gemini words a limit for the minute and one for the day alike. Only the quota's id tells them apart. */
const DAILY_QUOTA = /"quotaId":\s*"[^"]*PerDay/;
/** Gemini reports these as a 400. */
const BAD_KEY = /API_KEY_INVALID|API key (?:not valid|expired)/;
/** Gemini's is a field of the error. OpenAI's is in the words, which are all that an error inside a stream has. */
const WAIT_TOLD = /(?:"retryDelay":\s*"|try again in )(\d+(?:\.\d+)?)(m?s)\b/;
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
  invalid_prompt: 400,
  invalid_api_key: 401,
  rate_limit_exceeded: 429,
  slow_down: 429,
};

/** What to add to a server's words where they do not name the setting at fault. A refused setting is found by its name. */
const HINTS: [RegExp, string][] = [
  [
    /^(?=.*chat.completions).*(?:v1\/responses|Responses API)/is,
    'This model takes tools only on the Responses API: name it openai/ID, or give its provider "wire": "responses"',
  ],
  [/max_?output_?tokens/i, 'Set --max-output-tokens to what this model allows'],
  [/"reasoning\.effort"|thinking.?(?:level|budget)/i, 'The model does not take this effort'],
  [/"reasoning\.summary"/, 'The server gives no summary of reasoning'],
  [DAILY_QUOTA, 'The quota for the day is used up'],
];

export function errorFromResponse(status: number, headers: Headers, body: string, now: number): ModelError {
  const { reason, passes } = classify(status, body);
  const advice = headers['x-should-retry'];
  const mayPass = advice === undefined || reason === 'quota' || reason === 'context' ? passes : advice === 'true';
  const cause = headers.location ? `The base URL has moved to ${headers.location}` : explainWithHint(body);
  return new ModelError(reason, `HTTP ${status}: ${cause}`, mayPass, retryAfterMs(headers, now) ?? waitIn(body));
}

export function errorFromEvent(error: unknown): ModelError {
  const { type, code, status_code } = isJsonObject(error) ? error : {};
  const status = [status_code, code, STATUS_OF_TYPE[String(code)], STATUS_OF_TYPE[String(type)]].find(
    (value) => typeof value === 'number',
  );
  const body = JSON.stringify({ error });
  const { reason, passes } = classify(status ?? 500, body);
  return new ModelError(reason, explainWithHint(body), passes, waitIn(body));
}

/** The figures in a server's words about a request that was too large. */
export function overflowIn(message: string): Overflow {
  const [, limit, requested] = OVER_THE_RATE.exec(message) ?? [];
  if (limit) return { tokens: Number(requested), window: Number(limit) };
  const [tokens, window] = [SIZE_TOLD, WINDOW_TOLD].map((figure) => Number(figure.exec(message)?.[1]) || undefined);
  return { tokens, window };
}

function classify(status: number, body: string): { reason: FailureReason; passes: boolean } {
  if (status === 402 || OUT_OF_CREDIT.test(body) || DAILY_QUOTA.test(body)) return { reason: 'quota', passes: false };
  if (OVER_THE_RATE.test(body)) return { reason: 'context', passes: false };
  if (status === 429) return { reason: 'rate-limit', passes: true };
  if (status === 413 || OVERFLOW.test(body)) return { reason: 'context', passes: false };
  if (status === 401 || status === 403 || BAD_KEY.test(body)) return { reason: 'auth', passes: false };
  if (status === 404 || NO_SUCH_MODEL.test(body)) return { reason: 'unknown-model', passes: false };
  return { reason: 'provider', passes: status >= 500 || status === 408 || status === 409 || BAD_SAMPLE.test(body) };
}

/** The server's own words, on one line. */
export function explain(body: string): string {
  // Gemini can wrap an error in a list.
  const [parsed] = [parseJson(body)].flat();
  const error = isJsonObject(parsed) ? (parsed.error ?? parsed) : undefined;
  const message = isJsonObject(error) ? error.message : error;
  return (typeof message === 'string' ? message : body).replace(/\s+/g, ' ').trim() || 'no explanation';
}

function explainWithHint(body: string): string {
  const hint = HINTS.find(([words]) => words.test(body))?.[1];
  // A failure's text is clipped, and the hint must outlast that.
  return hint ? `${explain(body).slice(0, 350).replace(/\.$/, '')}. ${hint}` : explain(body);
}

function waitIn(body: string): number | undefined {
  const [, amount, unit] = WAIT_TOLD.exec(body) ?? [];
  return amount ? Math.round(Number(amount) * (unit === 's' ? 1000 : 1)) : undefined;
}

function retryAfterMs(headers: Headers, now: number): number | undefined {
  const after = String(headers['retry-after']);
  const readings = [Number(headers['retry-after-ms']), Number(after) * 1000, Date.parse(after) - now];
  return readings.find((ms) => ms >= 0);
}
