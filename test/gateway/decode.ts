import { anthropicWire } from '../../src/gateway/anthropic.ts';
import { createChatWire } from '../../src/gateway/chat.ts';
import { Exchange } from '../../src/gateway/exchange.ts';
import { createGeminiWire } from '../../src/gateway/gemini.ts';
import { createResponsesWire } from '../../src/gateway/responses.ts';

export const WIRES = {
  anthropic: anthropicWire,
  chat: createChatWire(),
  responses: createResponsesWire('m'),
  gemini: createGeminiWire('m'),
};

/** Takes a response through the same path as a live one, cut into pieces of `size` bytes. */
export async function decode(wire, body, { status = 200, type = 'text/event-stream', size = 97 } = {}) {
  let streamed = '';
  const decoder = wire.createDecoder(1, (text) => {
    streamed += text;
  });
  const exchange = new Exchange({
    decoder,
    idleTimeoutMs: 60_000,
    signal: new AbortController().signal,
    onHeaders() {},
    onBegun() {},
  });
  exchange.onResponseStart(undefined, status, { 'content-type': type });
  const bytes = Buffer.from(body);
  for (let at = 0; at < bytes.length; at += size) exchange.onResponseData(undefined, bytes.subarray(at, at + size));
  exchange.onResponseEnd();
  const error = await exchange.over;
  if (error) return { error };
  const reply = decoder.finish();
  const entries = reply && wire.encodeMessage({ role: 'assistant', ...reply });
  return {
    ...reply,
    streamed,
    tokens: decoder.tokens,
    entries,
    echo: entries?.[0],
  };
}

export const sse = (events) =>
  events.map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`).join('');
