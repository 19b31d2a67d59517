import fc from 'fast-check';
import { expect, test } from 'vitest';
import { callsOf, textOf } from '../../machines/conversation.ts';
import { CallAssembler } from '../../src/gateway/chat-calls.ts';
import { errorFromResponse } from '../../src/gateway/model-error.ts';
import { chatFormat } from '../support/chat-format.js';
import { geminiFormat } from '../support/gemini-format.js';
import { messagesFormat } from '../support/messages-format.js';
import { responsesFormat } from '../support/responses-format.js';
import { decode, sse, WIRES } from './decode.ts';

const tricky = fc.string({
  unit: fc.constantFrom('a', ' ', '"', '\\', '\n', '}', '😀', 'é', '"content":"', '"text":"'),
  maxLength: 4,
});
const inputs = fc.array(fc.dictionary(fc.constantFrom('a', 'b'), tricky, { noNullPrototype: true }), { maxLength: 4 });
const choice = (delta, finish_reason) => ({ choices: [{ delta, finish_reason }] });

test.each([
  ['anthropic', messagesFormat],
  ['chat', chatFormat],
  ['responses', responsesFormat],
  ['gemini', geminiFormat],
])('a %s stream decodes to what was sent, wherever its bytes are cut', async (name, format) => {
  const property = fc.asyncProperty(
    fc.array(tricky),
    inputs,
    fc.integer({ min: 1, max: 300 }),
    async (deltas, sent, size) => {
      const calls = sent.map((input, index) => ({ id: `c${index}`, name: 'T', json: JSON.stringify(input) }));
      const events = format.write({ deltas, calls, thinking: 'Hm', inputTokens: 5, outputTokens: 7 });
      const { parts, streamed, tokens } = await decode(WIRES[name], events.join(''), { size });
      expect([textOf(parts), streamed, textOf(parts, 'reasoning')]).toEqual([deltas.join(''), deltas.join(''), 'Hm']);
      expect(callsOf(parts).map(({ input }) => input)).toEqual(sent);
      expect(tokens).toMatchObject({ inputTokens: 5, outputTokens: 7 });
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each([
  ['responses', responsesFormat],
  ['gemini', geminiFormat],
])('in a %s stream, each piece of reasoning is progress for the idle timeout', (name, format) => {
  const decoder = WIRES[name].createDecoder(1, () => {});
  const events = format.write({ deltas: [], calls: [], thinking: ['<1>', '<2>', '<3>'], outputTokens: 3 });
  const counts = events.flatMap((event) => {
    const before = decoder.characters;
    decoder.push(/^data: (.*)/m.exec(event)[1]);
    return /"<\d>"/.test(event) ? decoder.characters - before : [];
  });
  expect(counts).toEqual([3, 3, 3]);
});

test('calls are assembled under any mix of quirks', () => {
  const quirks = fc.record({
    index: fc.constantFrom('right', 'from one', 'zero', 'absent'),
    id: fc.constantFrom('once', 'always', 'blank later', 'absent'),
    name: fc.constantFrom('once', 'always', 'blank later'),
    size: fc.integer({ min: 1, max: 30 }),
  });
  const field = (style, value, isFirst) =>
    style === 'absent' ? undefined : isFirst || style === 'always' ? value : style === 'once' ? undefined : '';
  const property = fc.property(inputs, quirks, (sent, quirk) => {
    const assembler = new CallAssembler();
    sent.forEach((input, position) => {
      const index = { right: position, 'from one': position + 1, zero: 0 }[quirk.index];
      JSON.stringify(input)
        .match(new RegExp(`.{1,${quirk.size}}`, 'gsu'))
        .forEach((piece, at) => {
          const call = { name: field(quirk.name, 'T', at === 0), arguments: piece };
          assembler.push({ index, id: field(quirk.id, `c${position}`, at === 0), function: call });
        });
    });
    const calls = assembler.finish(1);
    expect(calls.map(({ name, input }) => [name, input])).toEqual(sent.map((input) => ['T', input]));
    expect(new Set(calls.map(({ id }) => id)).size).toBe(sent.length);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('an event that holds more than text is never taken for a repeat', async () => {
  const events = ['a', 'b'].map((content) => choice({ content, reasoning: 'r' }));
  const decoys = ['c', 'd'].map((content) => ({ decoy: { content }, ...choice({ content: 'c' }) }));
  const { parts } = await decode(WIRES.chat, sse([...events, ...decoys, '[DONE]']));
  expect([textOf(parts), textOf(parts, 'reasoning')]).toEqual(['abcc', 'rr']);
});

test('signed reasoning goes back whole, in each place that servers put it', async () => {
  const detail = (fields) => choice({ reasoning_details: [{ type: 'reasoning.text', index: 0, ...fields }] });
  const extra_content = { google: { thought_signature: 'g' } };
  const { echo } = await decode(
    WIRES.chat,
    sse([
      ...[{ text: 'One ' }, { text: 'two' }, { signature: 's' }].map(detail),
      choice({ tool_calls: [{ id: 'c', function: { name: 'T', arguments: '{}' } }] }),
      choice({ tool_calls: [{ extra_content }] }, 'stop'),
    ]),
  );
  expect(echo.reasoning_details).toEqual([{ type: 'reasoning.text', index: 0, text: 'One two', signature: 's' }]);
  expect(echo.tool_calls).toEqual([
    { id: 'c', type: 'function', function: { name: 'T', arguments: '{}' }, extra_content },
  ]);
});

test('redacted and empty thinking blocks go back unchanged and in order', async () => {
  const content = [
    { type: 'thinking', thinking: '', signature: 's' },
    { type: 'text', text: 'a' },
    { type: 'redacted_thinking', data: 'd' },
    { type: 'tool_use', id: 'c', name: 'T', input: { a: 1 } },
  ];
  const body = JSON.stringify({ type: 'message', content, stop_reason: 'tool_use' });
  expect((await decode(WIRES.anthropic, body, { type: 'application/json' })).echo.content).toEqual(content);
});

test('a reply that the server voids is retried, and its calls are not run', async () => {
  const voided = sse([{ type: 'message_delta', delta: { stop_reason: 'schema_enforcement_failed' } }]);
  await expect(decode(WIRES.anthropic, voided)).rejects.toMatchObject({ passes: true });
  await expect(decode(WIRES.chat, sse([choice({}, 'insufficient_system_resource')]))).rejects.toMatchObject({
    passes: true,
  });
});

test('a reply that the server aborts is retried', async () => {
  await expect(decode(WIRES.chat, sse([choice({ content: 'First' }, 'abort')]))).rejects.toMatchObject({
    passes: true,
  });
});

test('cached tokens are counted apart, and reasoning as output', async () => {
  const usage = {
    prompt_tokens: 100,
    completion_tokens: 5,
    total_tokens: 130,
    prompt_tokens_details: { cached_tokens: 60, cache_write_tokens: 10 },
  };
  const { tokens } = await decode(WIRES.chat, sse([{ choices: [], usage }, '[DONE]']));
  expect(tokens).toEqual({ inputTokens: 30, cacheReadTokens: 60, cacheWriteTokens: 10, outputTokens: 30 });
});

test.each([
  [{ 'retry-after': '2' }, 2000],
  [{ 'retry-after': '2', 'retry-after-ms': '150' }, 150],
  [{ 'retry-after': 'Thu, 01 Jan 1970 00:00:09 GMT' }, 8000],
  [{ 'retry-after': 'soon' }, undefined],
])('%o asks for a wait of %s ms', (headers, ms) => {
  expect(errorFromResponse(429, headers, '', 1000).retryAfterMs).toBe(ms);
});
