// Real providers' traffic. Expected text is read from the raw events, by a route that shares nothing with the decoders.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { callsOf, textOf } from '../../machines/conversation.ts';
import { totalTokens } from '../../machines/usage.ts';
import { createGeminiWire } from '../../src/gateway/gemini.ts';
import { outside } from '../support/outside.ts';
import { decode, sse, WIRES } from './decode.ts';

const root = outside('data/recorded');
const CHAT =
  'alibaba deepseek gateway google-openai-compatible groq mistral moonshot ollama openai-chat openrouter xai'.split(
    ' ',
  );
const NATIVE = { anthropic: 'anthropic', 'openai-responses': 'responses', google: 'gemini' };

function responsesIn(folder) {
  return readdirSync(join(root, folder)).flatMap((file) => {
    const [name, text] = [`${folder}/${file}`, readFileSync(join(root, folder, file), 'utf8')];
    if (file.endsWith('.sse')) return { name, body: text };
    // This one holds several responses in a row.
    if (file.includes('encrypted-content'))
      return text
        .split(/^(?=\{"type":"response.created")/m)
        .map((lines, index) => ({ name: `${name} ${index}`, body: sse(lines.trim().split('\n')) }));
    if (file.endsWith('.chunks.txt'))
      return { name, body: sse([...text.trim().split('\n'), ...(CHAT.includes(folder) ? ['[DONE]'] : [])]) };
    if (!file.endsWith('.http.json')) return { name, status: file.includes('429') ? 429 : 400, body: text };
    return JSON.parse(text).map(({ response: { status, headers, body } }, index, all) => ({
      name: `${name} ${index}`,
      status,
      type: headers['content-type'],
      body: typeof body === 'string' ? body : JSON.stringify(body),
      nextRequest: all[index + 1]?.request.body,
    }));
  });
}

const eventsOf = (body) =>
  body.startsWith('{')
    ? [JSON.parse(body)]
    : [...body.matchAll(/^data: (\{.*)$/gm)].map(([, json]) => JSON.parse(json));
const ERRORS = {
  'openai-responses/openai-error': { reason: 'quota', passes: false },
  responses_model_http_error: { reason: 'provider', passes: false },
  'reasoning-model-temperature': { reason: 'provider', message: expect.stringContaining('temperature') },
  'google-429': { reason: 'rate-limit', passes: true, retryAfterMs: 34_400 },
  anthropic_explicit_effort: { reason: 'provider', passes: false },
  'legacy-parameter-error': { reason: 'provider', passes: false },
  'tool_use_failed_error.http.json 0': { reason: 'provider', passes: true },
  'tool_use_failed_error_streaming.http.json 0': { reason: 'provider', passes: true },
  openrouter_errors_raised: { reason: 'rate-limit', passes: true },
  openrouter_stream_error: { reason: 'provider', passes: false, message: 'Token limit reached' },
};
const errorOf = ({ name }) => Object.entries(ERRORS).find(([part]) => name.includes(part))?.[1];
const recorded = (folders) => (root ? folders.flatMap(responsesIn) : []);
const parsed = (json) => JSON.parse(json || '{}');

describe.skipIf(!root)('recorded traffic (skipped when the recordings are absent)', () => {
  test('the recordings are found', () => {
    expect(recorded(['anthropic', ...CHAT]).length).toBeGreaterThan(50);
    expect(recorded(['openai-responses', 'google']).length).toBeGreaterThan(25);
  });

  test.each(recorded([...Object.keys(NATIVE), ...CHAT]).filter(errorOf))('$name is an error', async (response) => {
    const { error } = await decode(WIRES[NATIVE[response.name.split('/')[0]] ?? 'chat'], response.body, response);
    expect(error).toMatchObject(errorOf(response));
  });

  test.each(recorded(['anthropic']).filter((response) => !errorOf(response)))('$name', async (response) => {
    const all = eventsOf(response.body);
    const events = all.slice(
      Math.max(
        0,
        all.findLastIndex(({ type }) => type === 'message_start'),
      ),
    );
    const joined = (index, field) =>
      events.map((event) => (event.index === index && event.delta?.[field]) || '').join('');
    const blocks =
      events[0].content ??
      events
        .filter(({ content_block }) => content_block)
        .map(({ index, content_block: block }) => ({
          ...block,
          ...(block.type === 'text' && { text: joined(index, 'text') }),
          ...(block.type === 'thinking' && {
            thinking: joined(index, 'thinking'),
            signature: joined(index, 'signature'),
          }),
          ...(block.input && { input: parsed(joined(index, 'partial_json')) }),
        }));
    const usage = Object.assign({}, ...events.map((event) => event.usage ?? event.message?.usage));

    const { echo, tokens, stop } = await decode(WIRES.anthropic, response.body, response);
    expect(blocks).toMatchObject(echo.content);
    expect(echo.content.filter(({ type }) => type.includes('thinking'))).toEqual(
      blocks.filter(({ type }) => type.includes('thinking')),
    );
    expect(stop).toBe(
      response.name.includes('refusal') ? 'refusal' : blocks.at(-1).type === 'tool_use' ? 'for-calls' : 'finished',
    );
    expect(tokens).toEqual({
      inputTokens: usage.input_tokens,
      cacheReadTokens: usage.cache_read_input_tokens ?? 0,
      cacheWriteTokens: usage.cache_creation_input_tokens ?? 0,
      outputTokens: usage.output_tokens,
    });
    // What the real service accepted back.
    if (response.nextRequest)
      expect(echo).toEqual(response.nextRequest.messages.findLast(({ role }) => role === 'assistant'));
  });

  test.each(recorded(CHAT).filter((response) => !errorOf(response)))('$name', async (response) => {
    const events = eventsOf(response.body);
    const deltas = events.flatMap(({ choices }) => choices).map((choice) => choice.delta ?? choice.message);
    const pieces = deltas.flatMap(({ content }) => (Array.isArray(content) ? content : [{ text: content }]));
    const reasoning = [
      ...deltas.map((delta) => delta.reasoning_content ?? delta.reasoning),
      ...pieces.map((piece) => piece.thinking?.[0].text),
    ];
    const calls = [];
    for (const { function: call } of deltas.flatMap((delta) => delta.tool_calls ?? [])) {
      if (call.name) calls.push([call.name, '']);
      calls.at(-1)[1] += call.arguments ?? '';
    }

    const { parts, tokens, echo, stop } = await decode(WIRES.chat, response.body, response);
    expect(textOf(parts)).toBe(pieces.map(({ text }) => text).join(''));
    expect(textOf(parts, 'reasoning')).toBe(reasoning.join(''));
    expect(callsOf(parts).map(({ name, input }) => [name, input])).toEqual(
      calls.map(([name, json]) => [name, parsed(json)]),
    );
    expect(callsOf(parts).every(({ id }) => id)).toBe(true);
    expect(stop).toBe(
      /"finish_reason":\s*"length"/.test(response.body) ? 'output-limit' : calls.length > 0 ? 'for-calls' : 'finished',
    );
    expect(tokens && totalTokens(tokens)).toBe(events.findLast(({ usage }) => usage)?.usage.total_tokens);
    const signature = deltas
      .flatMap((delta) => delta.reasoning_details ?? [])
      .findLast((detail) => detail.signature)?.signature;
    if (signature) expect(echo.reasoning_details).toMatchObject([{ text: reasoning.join(''), signature }]);
  });

  test.each(recorded(['openai-responses']).filter((response) => !errorOf(response)))('$name', async (response) => {
    const events = eventsOf(response.body);
    const { usage, output } = events.at(-1).response ?? events[0];
    const items = events[0].output
      ? output
      : events.filter(({ type }) => type.endsWith('item.done')).map(({ item }) => item);
    const calls = items.filter(({ type }) => type === 'function_call');
    const answer = items.findLast(({ type }) => type === 'message');

    const { parts, tokens, entries, stop } = await decode(WIRES.responses, response.body, response);
    expect(textOf(parts)).toBe(answer?.content[0].text ?? '');
    expect(callsOf(parts).map(({ id, name, input }) => [id, name, input])).toEqual(
      calls.map((call) => [call.call_id, call.name, parsed(call.arguments)]),
    );
    expect(stop).toBe(calls.length > 0 ? 'for-calls' : 'finished');
    expect([totalTokens(tokens), tokens.cacheReadTokens, tokens.outputTokens]).toEqual([
      usage.total_tokens,
      usage.input_tokens_details.cached_tokens,
      usage.output_tokens,
    ]);
    const sealed = (list) => list.filter((item) => item.encrypted_content);
    const replayable = items.filter((item) => item.type !== 'reasoning' || item.encrypted_content);
    expect(sealed(entries)).toEqual(sealed(items));
    expect(entries.map(({ type, phase }) => [type, phase])).toEqual(replayable.map(({ type, phase }) => [type, phase]));
    if (response.nextRequest) expect(sealed(entries)).toEqual(sealed(response.nextRequest.input));
  });

  const STREAMED_ARGUMENTS = {
    'google/google-stream-no-args-tool-call.chunks.txt': [{}, { id: 'A' }, { id: 'B' }, { id: 'C' }],
    'google/google-stream-tool-call-arguments.chunks.txt': [{ location: 'Boston' }, { location: 'San Francisco' }],
  };

  test.each(recorded(['google']).filter((response) => !errorOf(response)))('$name', async (response) => {
    const events = eventsOf(response.body);
    const pieces = events.flatMap(({ candidates }) => candidates[0].content.parts);
    const joined = (isThought) =>
      pieces.map(({ text, thought = false }) => (thought === isThought ? text : '')).join('');
    const calls = pieces.map(({ functionCall }) => functionCall).filter((call) => call?.name);
    const signed = (list) =>
      list
        .filter((piece) => piece.thoughtSignature)
        .map((piece) => [piece.thoughtSignature, piece.text, piece.functionCall?.name]);

    const wire = createGeminiWire(events[0].modelVersion);
    const { parts, tokens, echo, stop, streamed } = await decode(wire, response.body, response);
    expect([textOf(parts), streamed, textOf(parts, 'reasoning')]).toEqual([joined(false), joined(false), joined(true)]);
    expect(callsOf(parts).map(({ name }) => name)).toEqual(calls.map(({ name }) => name));
    expect(callsOf(parts).map(({ input }) => input)).toEqual(
      STREAMED_ARGUMENTS[response.name] ?? calls.map(({ args }) => args),
    );
    expect(new Set(callsOf(parts).map(({ id }) => id)).size).toBe(calls.length);
    expect(stop).toBe(calls.length > 0 ? 'for-calls' : 'finished');
    expect(totalTokens(tokens)).toBe(events.at(-1).usageMetadata.totalTokenCount);
    expect(signed(echo.parts)).toEqual(signed(pieces));
  });
});
