// Real providers' traffic. Expected text is read from the raw events, by a route that shares nothing with the decoders.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { callsOf, textOf } from '../../machines/conversation.ts';
import { totalTokens } from '../../machines/usage.ts';
import { outside } from '../support/outside.ts';
import { decode, sse, WIRES } from './decode.ts';

const root = outside('data/recorded');
const CHAT =
  'alibaba deepseek gateway google-openai-compatible groq mistral moonshot ollama openai-chat openrouter xai'.split(
    ' ',
  );

function responsesIn(folder) {
  return readdirSync(join(root, folder)).flatMap((file) => {
    const [name, text] = [`${folder}/${file}`, readFileSync(join(root, folder, file), 'utf8')];
    if (file.endsWith('.sse')) return { name, body: text };
    if (file.endsWith('.chunks.txt'))
      return { name, body: sse([...text.trim().split('\n'), ...(folder === 'anthropic' ? [] : ['[DONE]'])]) };
    if (!file.endsWith('.http.json')) return { name, status: 400, body: text };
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
  });

  test.each(recorded(['anthropic', ...CHAT]).filter(errorOf))('$name is an error', async (response) => {
    const { error } = await decode(
      WIRES[response.name.startsWith('anthropic') ? 'anthropic' : 'chat'],
      response.body,
      response,
    );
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
});
