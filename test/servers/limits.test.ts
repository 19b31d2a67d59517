import { describe, expect, test, vi } from 'vitest';
import { SILENCE } from '../support/scenario.ts';
import { launch, setting } from './support.ts';

const nested = (depth) => `${'{"items":'.repeat(depth)}{}${'}'.repeat(depth)}`;
const GREETINGS = {
  mcp: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 't', version: '1' } },
  acp: { protocolVersion: 1 },
};

/** A server under a cap on memory. `send` takes the parameters as JSON text. */
async function served(protocol) {
  const scene = await setting(() => SILENCE);
  const started = launch([protocol], { ...scene, env: { ...scene.env, NODE_OPTIONS: '--max-old-space-size=512' } });
  const send = (id, method, params) =>
    started.child.stdin.write(`{"jsonrpc":"2.0","id":${id},"method":"${method}","params":${params}}\n`);
  const answerTo = (id) =>
    vi.waitUntil(
      () =>
        started
          .lines()
          .map((line) => JSON.parse(line))
          .find((message) => message.id === id),
      { timeout: 30_000 },
    );
  send(0, 'initialize', JSON.stringify(GREETINGS[protocol]));
  await answerTo(0);
  return { ...scene, ...started, send, answerTo };
}

describe.each([
  ['mcp', 'tools/call', 120_000],
  ['acp', 'session/prompt', 10_000],
])('troupe %s', (protocol, method, maxValues) => {
  test('a message that is too deep or too wide is refused, and one that is too large ends the server', async () => {
    const { send, answerTo, exited, errors } = await served(protocol);
    send(1, method, nested(200_000));
    expect((await answerTo(1)).error.message).toBe('The message is nested more than 100 levels deep.');
    send(2, method, JSON.stringify({ prompt: Array(500_000).fill(1) }));
    expect((await answerTo(2)).error.message).toBe(`The message holds more than ${maxValues} values.`);
    send(3, method, JSON.stringify({ prompt: 'x'.repeat(11 * 2 ** 20) }));
    expect(await exited).toBe(2);
    await vi.waitFor(() => expect(errors()).toMatch(/^troupe: The client sent a message of over 10 MiB[^\n]*\n$/));
  });
});

test('troupe mcp says in one line that a line was no message', async () => {
  const { child, errors } = await served('mcp');
  child.stdin.write('{"a":1}\n');
  await vi.waitUntil(errors, { timeout: 30_000 });
  expect(errors()).toBe('troupe: A line that is no JSON-RPC message was skipped.\n');
});

test('troupe mcp refuses a call while 1,000 are open', async () => {
  const { send, answerTo, lines } = await served('mcp');
  for (let id = 1; id <= 1001; id++) send(id, 'tools/call', '{"name":"run","arguments":{"prompt":"wait"}}');
  expect((await answerTo(1001)).result).toMatchObject({
    isError: true,
    content: [{ text: expect.stringMatching(/^1000 calls are open/) }],
  });
  expect(lines()).toHaveLength(2);
});

test('troupe acp refuses a session while 1,000 are open, and takes one again after a close', async () => {
  const { send, answerTo, cwd } = await served('acp');
  const open = (id) => send(id, 'session/new', JSON.stringify({ cwd, mcpServers: [] }));
  for (let id = 1; id <= 1001; id++) open(id);
  expect((await answerTo(1001)).error.message).toMatch(/^1000 sessions are open/);
  send(2000, 'session/close', JSON.stringify({ sessionId: (await answerTo(1)).result.sessionId }));
  await answerTo(2000);
  open(2001);
  expect((await answerTo(2001)).result).toHaveProperty('sessionId');
});
