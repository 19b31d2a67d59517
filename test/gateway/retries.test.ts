import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { BUSYWORK, endings, fan, MODELS, play, script, serverFor } from '../support/scenario.ts';

// The real rule, with its back-off cut to a fiftieth. What a server asks for is still waited in full.
vi.mock('../../machines/calls/retry.ts', async (importOriginal) => {
  const { retryDelayMs, ...rest } = await importOriginal();
  return {
    ...rest,
    retryDelayMs(failures, afterMs, jitter) {
      const delayMs = retryDelayMs(failures, afterMs, jitter);
      return delayMs && Math.max(delayMs / 50, afterMs ?? 0);
    },
  };
});

const text = [...'0123456789'];
const rawStream = (write) => (response) => write(response.writeHead(200, { 'content-type': 'text/event-stream' }));
const errorEvent = (error) =>
  rawStream((response) => response.end(`event: error\ndata: ${JSON.stringify({ type: 'error', error })}\n\n`));
const keepAlives = rawStream((response) => {
  const timer = setInterval(
    () => response.write(': waiting\n\nevent: ping\ndata: {"type":"ping","choices":[]}\n\n'),
    20,
  );
  response.once('close', () => clearInterval(timer));
});
const endless = (piece) =>
  rawStream(async (response) => {
    while (!response.destroyed) await new Promise((resolve) => response.write(piece, resolve));
  });

describe.each(MODELS)('%s', (model) => {
  test.each([
    ['429', { status: 429 }],
    ['500', { status: 500 }],
    ['529', { status: 529 }],
    ['a reset before any answer', (response) => response.destroy()],
    ['a cut stream', { text, fault: 'cut' }],
    ['a stream that ends early', { text, fault: 'truncate' }],
    ['a stalled stream', { text, fault: 'stall' }],
    ['a stream of keep-alives', keepAlives],
    ['an overload inside the stream', errorEvent({ type: 'overloaded_error', message: 'Overloaded' })],
  ])('%s is retried, and the reply is not doubled', async (_, fault) => {
    const { result, events } = await play(({ attempt }) => (attempt === 1 ? fault : { text }), {
      model,
      idleTimeoutMs: 300,
    });
    expect(result).toMatchObject({ status: 'completed', text: '0123456789', agents: [{ turns: 1 }] });
    const lastRetry = events.findLastIndex(({ type }) => type === 'retry');
    expect(lastRetry).toBeGreaterThan(0);
    expect(
      events
        .slice(lastRetry)
        .flatMap((event) => (event.type === 'text' ? event.text : []))
        .join(''),
    ).toBe('0123456789');
  });

  test.each([
    ['provider', { status: 400 }],
    ['auth', { status: 401 }],
    ['unknown-model', { status: 404 }],
    ['quota', { status: 429, error: { type: 'insufficient_quota', message: 'No credit' } }],
    ['quota', { status: 429, error: { message: 'Capped', details: { error_code: 'enforced_spend_limit_reached' } } }],
    ['rate-limit', { status: 429, headers: { 'retry-after': '86400' } }],
    ['context', { status: 400, error: { message: 'prompt is too long: 9 tokens > 8 maximum' } }],
    ['context', { status: 500, error: { message: 'no user query found in messages' } }],
    ['provider', { status: 500, headers: { 'x-should-retry': 'false' } }],
    ['provider', errorEvent({ type: 'invalid_request_error', message: 'No' })],
    ['provider', (response) => response.writeHead(200, { 'content-type': 'text/html' }).end('<html>')],
    ['provider', (response) => response.writeHead(200, { 'content-type': 'application/json' }).end('{"detail":"No"}')],
    ['provider', (response) => response.writeHead(200, { 'content-type': 'application/json' }).end('{"error":"No"}')],
    ['provider', (response) => response.writeHead(400).write('{', () => response.destroy())],
    ['auth', (response) => response.writeHead(401).write('{')],
    ['oversized', endless(`: ${'x'.repeat(2 ** 20)}\n\n`)],
  ])('%s (%#) fails at the first attempt', async (reason, fault) => {
    const { result, server } = await play(() => fault, { model });
    expect([result.status, result.reason, server.requests.length]).toEqual(['failed', reason, 1]);
  });
});

test('retries are bounded, and the failure names its cause', async () => {
  const { result, server } = await play(() => ({ status: 503, error: { message: 'Down' } }));
  expect([result.error, server.requests.length]).toEqual(['HTTP 503: Down (6 attempts).', 6]);
});

test('a reply without end stops at the stated size', async () => {
  const { result } = await play(() => endless(`data: {"choices":[{"delta":{"content":"${'x'.repeat(50_000)}"}}]}\n\n`));
  expect(result).toMatchObject({ reason: 'oversized', error: expect.stringContaining('4 million characters') });
});

test('a slow stream that makes progress is not retried', async () => {
  const { server } = await play(() => ({ text: [...text, ...text, ...text], gapMs: 50 }), { idleTimeoutMs: 1000 });
  expect(server.requests).toHaveLength(1);
});

test.each([
  ['breaks after its stop reason', (response, event) => response.write(event, () => response.destroy())],
  ['is left open after its end', (response, event) => response.write(`${event}data: [DONE]\n\n`)],
])('a whole reply is kept when the stream %s, and its usage is estimated', async (_, send) => {
  const event = 'data: {"choices":[{"delta":{"content":"whole"},"finish_reason":"stop"}]}\n\n';
  const { result, server } = await play(() => rawStream((response) => send(response, event)));
  expect([result.text, server.requests.length]).toEqual(['whole', 1]);
  expect(result.usage.inputTokens).toBeGreaterThan(1000);
});

test('the input of a broken attempt is counted, since it is billed', async () => {
  const { result, server } = await play(({ attempt }) => ({ text, fault: attempt === 1 && 'truncate' }), {
    model: 'anthropic/m',
  });
  expect(result.usage.inputTokens).toBe(server.inputTokens);
});

test('no retry comes before Retry-After', async () => {
  const { server } = await play(({ attempt }) =>
    attempt === 1 ? { status: 429, headers: { 'retry-after': '0.3' } } : 'done',
  );
  expect(server.requests[1].at - server.requests[0].at).toBeGreaterThanOrEqual(298);
});

test.each([
  ['goes quiet', { text, fault: 'stall' }],
  ['sends only keep-alives', keepAlives],
])('a child whose stream always %s fails as stalled, and its slot goes to the next', async (_, fault) => {
  const { result } = await play(script({ root: [fan(2)], 'child 0': [[BUSYWORK], () => fault] }), {
    maxConcurrent: 1,
    idleTimeoutMs: 200,
  });
  expect(endings(result)).toEqual({ 1: 'completed', 1.1: 'failed: stalled', 1.2: 'completed' });
});

test('a server that is not there fails at once, naming its address', async () => {
  const gone = await serverFor(() => '');
  gone.close();
  const { result, events } = await play(() => '', { env: gone.env });
  expect(result).toMatchObject({ reason: 'network', error: expect.stringContaining(`Check that ${gone.url} is up`) });
  expect(events.map(({ type }) => type)).not.toContain('retry');
});

test('a key that a server echoes is hidden', async () => {
  const { result } = await play(
    ({ headers }) => ({ status: 401, error: { message: `Bad key ${headers['x-api-key']}` } }),
    { model: 'anthropic/m' },
  );
  expect(result.error).toBe('HTTP 401: Bad key [key]. Check ANTHROPIC_API_KEY.');
});

test.each([
  ['HTTP_PROXY', {}, 1],
  ['http_proxy', {}, 1],
  ['HTTP_PROXY', { NO_PROXY: '127.0.0.1' }, 0],
])('%s with %o sends %i requests through the proxy', async (variable, more, count) => {
  let proxied = 0;
  const proxy = createServer((incoming, response) => {
    proxied++;
    const { method, headers, url } = incoming;
    incoming.pipe(
      request(url, { method, headers }, (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers))),
    );
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  const { result } = await play(() => 'done', { env: { [variable]: `127.0.0.1:${proxy.address().port}`, ...more } });
  expect([result.text, proxied]).toEqual(['done', count]);
});
