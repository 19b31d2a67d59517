import { expect, test } from 'vitest';
import { callsOf, textOf } from '../../machines/conversation.ts';
import { encodeOpening, RequestBody } from '../../src/gateway/request-body.ts';
import { createResponsesWire } from '../../src/gateway/responses.ts';
import { fan, play } from '../support/scenario.ts';
import { decode, sse, WIRES } from './decode.ts';

const said = (text, phase) => ({ type: 'message', id: 'msg', phase, content: [{ type: 'output_text', text }] });
const reasoning = (encrypted_content) => ({ type: 'reasoning', id: 'rs', summary: [], encrypted_content });
const call = { type: 'function_call', id: 'fc', call_id: 'c', name: 'T', arguments: '{}' };
const whole = (output, fields) =>
  decode(WIRES.responses, JSON.stringify({ status: 'completed', output, ...fields }), { type: 'application/json' });
const cutOff = (reason) => ({ status: 'incomplete', incomplete_details: { reason } });

function bodyOf(model, options = {}, preamble = { system: 's', tools: [] }) {
  const wire = createResponsesWire(model);
  return JSON.parse(new RequestBody(wire, encodeOpening(wire, model, preamble)).close({ model, ...options }));
}

test.each([
  ['finished', [said('a')], {}],
  ['for-calls', [said('a', 'commentary'), call], {}],
  ['paused', [said('I will look.', 'commentary')], {}],
  ['refusal', [{ type: 'message', content: [{ type: 'refusal', refusal: 'No' }] }], {}],
  ['refusal', [], cutOff('content_filter')],
  ['output-limit', [reasoning('e')], cutOff('max_output_tokens')],
  ...['max_messages', 'steered', 'reasoning_deadline_exceeded'].map((why) => ['paused', [said('a')], cutOff(why)]),
])('a whole reply stops as %s (%#)', async (stop, output, fields) => {
  expect((await whole(output, fields)).stop).toBe(stop);
});

test('commentary before an answer goes back, and is no part of the answer', async () => {
  const { parts, entries, streamed } = await whole([said('Counting.', 'commentary'), said('3', 'final_answer')]);
  expect([textOf(parts), streamed]).toEqual(['3', 'Counting.\n\n3']);
  expect(entries.map(({ phase }) => phase)).toEqual(['commentary', 'final_answer']);
});

test.each([
  ['all of it', [reasoning('e'), call], ['rs', 'fc']],
  ['no id that needs missing reasoning', [reasoning(null), call], [undefined]],
  ['no reasoning that led to nothing', [said('a'), reasoning('e')], ['msg']],
])('of a reply, %s goes back', async (_, output, ids) => {
  expect((await whole(output)).entries.map(({ id }) => id)).toEqual(ids);
});

test('a reply that is cut off keeps its text, and none of its calls can run', async () => {
  const added = (output_index, item) => ({ type: 'response.output_item.added', output_index, item });
  const { parts } = await decode(
    WIRES.responses,
    sse([
      added(0, said('')),
      { type: 'response.output_text.delta', output_index: 0, delta: 'So far' },
      added(1, { ...call, arguments: '' }),
      { type: 'response.function_call_arguments.delta', output_index: 1, delta: '{"a' },
      added(2, { ...call, call_id: 'd', arguments: '' }),
      { type: 'response.incomplete', response: cutOff('max_output_tokens') },
    ]),
  );
  expect([textOf(parts), callsOf(parts)]).toMatchObject(['So far', [{ malformed: '{"a' }]]);
});

test('cached and cache-written tokens are counted apart', async () => {
  const input_tokens_details = { cached_tokens: 60, cache_write_tokens: 10 };
  const { tokens } = await whole([], { usage: { input_tokens: 100, output_tokens: 9, input_tokens_details } });
  expect(tokens).toEqual({ inputTokens: 30, cacheReadTokens: 60, cacheWriteTokens: 10, outputTokens: 9 });
});

test.each([
  [
    { code: 'rate_limit_exceeded', message: 'Please try again in 1.5s.' },
    { reason: 'rate-limit', retryAfterMs: 1500 },
  ],
  [{ code: 'server_error' }, { reason: 'provider', passes: true }],
  [{ code: 'invalid_prompt' }, { reason: 'provider', passes: false }],
  [{ code: 'context_length_exceeded' }, { reason: 'context' }],
])('%o after HTTP 200 is %o, flat, nested or as a failed response', async (error, expected) => {
  const shapes = [
    { type: 'error', ...error },
    { type: 'error', error },
    { type: 'response.failed', response: { error } },
  ];
  for (const event of shapes) expect((await decode(WIRES.responses, sse([event]))).error).toMatchObject(expected);
});

test.each([
  ['gpt-6.3-astra', 'max', 'max', undefined],
  ['gpt-6.2-sol', 'none', undefined, undefined],
  ['gpt-6-sol', 'none', 'none', 0],
  ['gpt-5.5', 'max', undefined, undefined],
  ['gpt-4.1', 'low', undefined, 0],
])('%s, asked for effort %s and temperature 0, is sent %s and %s', (model, effort, ...sent) => {
  const { reasoning, temperature } = bodyOf(model, { effort, temperature: 0 });
  expect([reasoning?.effort, temperature]).toEqual(sent);
});

test('the output limit is never below the least that the server takes', () => {
  expect([undefined, 3, 900].map((outputTokens) => bodyOf('m', { outputTokens }).max_output_tokens)).toEqual([
    undefined,
    16,
    900,
  ]);
});

test('every array in a schema gets items, and data that looks like a schema is left alone', () => {
  const bare = { type: 'array' };
  const inputSchema = { type: 'object', properties: { default: bare, b: { anyOf: [bare], default: bare } } };
  const { tools } = bodyOf('m', {}, { system: 's', tools: [{ name: 'T', inputSchema }] });
  const filled = { type: 'array', items: {} };
  expect(tools[0].parameters.properties).toEqual({ default: filled, b: { anyOf: [filled], default: bare } });
});

test('siblings share a cache key, and the models that take a breakpoint get one after the system prompt', async () => {
  const { server } = await play(
    ({ task, turn }) => (task === 'root' && turn === 0 ? { calls: fan(2, 'child', 'Explore') } : 'done'),
    {
      model: 'openai/gpt-6.2-sol',
    },
  );
  const [root, first, second] = server.requests.map(({ body }) => body.prompt_cache_key);
  expect([first === second, first === root]).toEqual([true, false]);
  expect(server.requests[0].headers.authorization).toBe(`Bearer ${server.env.OPENAI_API_KEY}`);
  expect(['gpt-6.2-sol', 'gpt-5.5'].map((model) => bodyOf(model).input[0].content[0].prompt_cache_breakpoint)).toEqual([
    { mode: 'explicit' },
    undefined,
  ]);
});

test('an account that may not have reasoning summaries runs without them', async () => {
  const error = {
    message: 'Your organization must be verified to generate reasoning summaries.',
    param: 'reasoning.summary',
  };
  const { result, server } = await play(({ body }) => (body.reasoning?.summary ? { status: 400, error } : 'done'), {
    model: 'openai/gpt-6.2-sol',
  });
  expect([result.status, server.requests.length]).toEqual(['completed', 2]);
});

test('a GPT model that refuses tools on Chat Completions points to the Responses API', async () => {
  const message = 'Function tools are not supported for gpt-6-astra in /v1/chat/completions. Use /v1/responses.';
  const { result } = await play(() => ({ status: 400, error: { message } }));
  expect(result.error).toContain('name it openai/ID');
});
