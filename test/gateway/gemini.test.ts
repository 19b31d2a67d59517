import fc from 'fast-check';
import { expect, test } from 'vitest';
import { callsOf, textOf } from '../../machines/conversation.ts';
import { createGeminiWire } from '../../src/gateway/gemini.ts';
import { addArgument } from '../../src/gateway/gemini-arguments.ts';
import { play, serverFor } from '../support/scenario.ts';
import { decode, sse, WIRES } from './decode.ts';

const chunk = (parts, finishReason) => ({ candidates: [{ content: { parts }, finishReason }] });
const streamOf = (...chunks) => decode(WIRES.gemini, sse(chunks));
const quota = (quotaId) => ({
  code: 429,
  message: 'You exceeded your current quota.',
  details: [{ violations: [{ quotaId }] }, { retryDelay: '7s' }],
});

test.each([
  ['STOP', 'finished'],
  ['MAX_TOKENS', 'output-limit'],
  ...['SAFETY', 'RECITATION', 'PROHIBITED_CONTENT', 'BLOCKLIST', 'SPII', 'LANGUAGE'].map((why) => [why, 'refusal']),
  ['MALFORMED_FUNCTION_CALL', 'for-calls'],
  ['CONTINUATION', 'paused'],
])('%s stops a reply as %s', async (reason, stop) => {
  expect((await streamOf(chunk([{ text: 'a' }], reason))).stop).toBe(stop);
});

test('a blocked prompt is a refusal, and an unknown reason is no whole reply', async () => {
  expect((await streamOf({ promptFeedback: { blockReason: 'OTHER' } })).stop).toBe('refusal');
  await expect(streamOf(chunk([{ text: 'a' }], 'OTHER'))).rejects.toMatchObject({ passes: true });
  await expect(streamOf(chunk([], 'MISSING_THOUGHT_SIGNATURE'))).rejects.toMatchObject({ passes: false });
});

test('each signature goes back on its own part, also from a whole reply', async () => {
  const parts = [
    { text: 'Hm', thought: true, thoughtSignature: '1' },
    { text: 'a' },
    { text: 'b', thoughtSignature: '2' },
    { functionCall: { id: 'c', name: 'T', args: {} }, thoughtSignature: '3' },
    { functionCall: { id: 'd', name: 'T', args: {} } },
    { text: '', thoughtSignature: '4' },
  ];
  for (const body of [chunk(parts, 'STOP'), parts.map((part) => chunk([part], 'STOP'))]) {
    const reply = await decode(WIRES.gemini, JSON.stringify(body), { type: 'application/json' });
    expect([reply.echo.parts, textOf(reply.parts)]).toEqual([parts, 'ab']);
  }
});

test('cached tokens are counted apart, and thoughts as output, also after the finish reason', async () => {
  const usageMetadata = {
    promptTokenCount: 100,
    cachedContentTokenCount: 60,
    candidatesTokenCount: 5,
    thoughtsTokenCount: 25,
  };
  const { tokens } = await streamOf(chunk([{ text: 'a' }], 'STOP'), { usageMetadata });
  expect(tokens).toEqual({ inputTokens: 40, cacheReadTokens: 60, cacheWriteTokens: 0, outputTokens: 30 });
});

test('streamed arguments add up to the whole', () => {
  const leaf = fc.oneof(fc.string(), fc.integer(), fc.boolean(), fc.constant(null));
  const objectOf = (value) =>
    fc.dictionary(fc.constantFrom('a', 'b.c', 'constructor'), value, { minKeys: 1, noNullPrototype: true });
  const piecesOf = (value, jsonPath) => {
    if (typeof value === 'string')
      return [value.slice(0, 2), value.slice(2)].map((stringValue) => ({ jsonPath, stringValue }));
    if (value === null) return [{ jsonPath, nullValue: null }];
    if (typeof value !== 'object')
      return [{ jsonPath, [typeof value === 'number' ? 'numberValue' : 'boolValue']: value }];
    const step = (key) => (Array.isArray(value) ? `[${key}]` : key.includes('.') ? `['${key}']` : `.${key}`);
    return Object.entries(value).flatMap(([key, inner]) => piecesOf(inner, jsonPath + step(key)));
  };
  const property = fc.property(objectOf(fc.oneof(leaf, fc.array(objectOf(leaf), { minLength: 1 }))), (sent) => {
    const input = {};
    for (const piece of piecesOf(sent, '$')) addArgument(input, piece);
    expect(JSON.stringify(input)).toBe(JSON.stringify(sent));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
  for (const jsonPath of ['$.__proto__.a', '$.a[999999999]'])
    expect(() => addArgument({}, { jsonPath, numberValue: 1 })).toThrow(jsonPath);
});

test('a call whose arguments are cut off cannot run', async () => {
  const functionCall = { name: 'T', partialArgs: [{ jsonPath: '$.a', stringValue: 'ha' }], willContinue: true };
  const { parts } = await streamOf(chunk([{ functionCall }], 'MAX_TOKENS'));
  expect(callsOf(parts)).toEqual([expect.objectContaining({ input: {}, malformed: '{"a":"ha"' })]);
});

test.each([
  [quota('GenerateRequestsPerMinutePerProjectPerModel'), { reason: 'rate-limit', passes: true, retryAfterMs: 7000 }],
  [quota('GenerateRequestsPerDayPerProjectPerModel'), { reason: 'quota', passes: false }],
  [{ code: 400, message: 'API key not valid.', details: [{ reason: 'API_KEY_INVALID' }] }, { reason: 'auth' }],
  [
    { code: 503, message: 'The model is overloaded.' },
    { reason: 'provider', passes: true },
  ],
])('an error (%#) means the same before and after HTTP 200', async (error, expected) => {
  expect((await decode(WIRES.gemini, JSON.stringify({ error }), { status: error.code })).error).toMatchObject(expected);
  expect((await streamOf(chunk([{ text: 'a' }]), { error })).error).toMatchObject(expected);
});

test.each([
  ['gemini-4-neon', 'xhigh', { includeThoughts: true, thinkingLevel: 'xhigh' }],
  ['gemini-4-argon', 'xhigh', { includeThoughts: true }],
  ['models/gemini-2.5-flash', 'none', { includeThoughts: true, thinkingBudget: 0 }],
  ['gemini-2.5-pro', 'none', { includeThoughts: true }],
  ['gemini-2.0-flash', 'high', undefined],
])('%s, asked for effort %s, is sent %o', (model, effort, thinkingConfig) => {
  expect(createGeminiWire(model).encodeOptions({ effort, temperature: 0, outputTokens: 9 })).toEqual({
    generationConfig: { temperature: 0, maxOutputTokens: 9, thinkingConfig },
  });
});

test('a thinking level that the server refuses is dropped', async () => {
  const refusal = { status: 400, error: { message: 'Thinking level MEDIUM is not supported for this model.' } };
  const { result, server } = await play(({ raw }) => (raw.includes('thinkingLevel') ? refusal : 'done'), {
    model: 'google/m',
    agent: 'a',
    agents: { a: { description: 'a', effort: 'medium' } },
  });
  expect([result.status, server.requests.length]).toEqual(['completed', 2]);
});

test("a provider from the settings can speak it, and keeps its base URL's query", async () => {
  const urls = [];
  const { url } = await serverFor(({ headers }) => (response) => {
    urls.push(response.req.url);
    response.end(sse([chunk([{ text: headers['x-goog-api-key'] }], 'STOP')]));
  });
  const { result } = await play(() => '', {
    model: 'corp/a?b',
    providers: { corp: { wire: 'gemini', baseUrl: `${url}/v1?team=7`, keyVariable: 'CORP_KEY' } },
    env: { CORP_KEY: 'its-key' },
  });
  expect([result.text, urls]).toEqual(['its-key', ['/v1/models/a%3Fb:streamGenerateContent?alt=sse&team=7']]);
});
