import { anthropicWire } from '../../src/gateway/anthropic.ts';
import { createChatWire } from '../../src/gateway/chat.ts';
import { Exchange } from '../../src/gateway/exchange.ts';

export const WIRES = { anthropic: anthropicWire, chat: createChatWire() };

/** Takes a response through the same path as a live one, cut into pieces of `size` bytes. */
export async function decode(wire, body, { status = 200, type = 'text/event-stream', size = 97 } = {}) {
  let streamed = '';
  const decoder = wire.createDecoder(1, (text) => {
    streamed += text;
  });
  const exchange = new Exchange({ decoder, idleTimeoutMs: 60_000, signal: new AbortController().signal });
  exchange.onResponseStart(undefined, status, { 'content-type': type });
  const bytes = Buffer.from(body);
  for (let at = 0; at < bytes.length; at += size) exchange.onResponseData(undefined, bytes.subarray(at, at + size));
  exchange.onResponseEnd();
  const error = await exchange.over;
  if (error) return { error };
  const reply = decoder.finish();
  return {
    ...reply,
    streamed,
    tokens: decoder.tokens,
    echo: reply && wire.encodeMessage({ role: 'assistant', ...reply })[0],
  };
}

export const sse = (events) =>
  events.map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`).join('');
