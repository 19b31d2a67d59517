import { expect, test } from 'vitest';
import { allowancesIn } from '../../src/gateway/rate-headers.ts';
import { delegate, fan, meeting, play, stage } from '../support/scenario.ts';

const REFUSED = { status: 429, headers: { 'retry-after-ms': '1' } };
const ITEMS = Array.from({ length: 40 }, (_, index) => `item ${index}`);

test('40 agents all finish through a capacity of 3, and few calls are refused twice', async () => {
  const { engine, server } = await stage(() => (server.open > 3 ? REFUSED : { text: 'ok', delayMs: 30 }), {
    maxConcurrent: 40,
    maxThreads: 2,
  });
  const result = await engine.map('{item}', ITEMS).result;
  expect(result.text).toBe('40 of 40 items completed.');
  expect(server.requests.length).toBeLessThan(100);
});

test('a throttled model holds up no other, even when its agents could fill every slot', async () => {
  const { met, arrive } = meeting(3);
  let isOpen = false;
  void met.then(() => {
    isOpen = true;
  });
  const agents = { slow: { description: 'd', prompt: 'p', model: 'anthropic/slow' } };
  const respond = async ({ task, turn, model }) => {
    if (task === 'root' && turn === 0) return { calls: [...fan(6, 'slow', 'slow'), ...fan(3, 'free')] };
    if (task === 'slow 0') await met;
    else if (model === 'slow' && !isOpen) return REFUSED;
    if (task.startsWith('free')) arrive();
    return 'ok';
  };
  const { result } = await play(respond, { model: 'anthropic/m', agents, maxConcurrent: 2 });
  expect(result.agents.map(({ status }) => status)).toEqual(Array(10).fill('completed'));
});

test('a header that says nothing is left holds the next call until the reset', async () => {
  const respond = ({ task, turn }) =>
    task === 'root' && turn === 0
      ? {
          calls: [delegate('child')],
          headers: { 'x-ratelimit-remaining-requests': '0', 'x-ratelimit-reset-requests': '600ms' },
        }
      : 'ok';
  const { server } = await play(respond, { maxThreads: 1 });
  expect(server.requests[1].at - server.requests[0].at).toBeGreaterThanOrEqual(590);
});

test("each provider's headers are read, and a day's limit is left to the server", () => {
  const now = Date.parse('2027-01-01T00:00:00Z');
  const headers = {
    'anthropic-ratelimit-input-tokens-limit': '400000',
    'anthropic-ratelimit-input-tokens-remaining': '1000',
    'anthropic-ratelimit-input-tokens-reset': '2027-01-01T00:00:07Z',
    'x-ratelimit-remaining-tokens': '5',
    'x-ratelimit-reset-tokens': '0m1.5s',
    'x-ratelimit-remaining-requests': '0',
    'x-ratelimit-reset-requests': '23h59m',
  };
  expect(allowancesIn(headers, now)).toMatchObject([
    { countsTokens: true, limit: 400_000, remaining: 1000, resetMs: 7000 },
    { countsTokens: true, limit: Infinity, remaining: 5, resetMs: 1500 },
  ]);
});

test("a request larger than a minute's limit is an overflow, and is not sent again and again", async () => {
  const message = 'Request too large for m on tokens per min (TPM): Limit 100, Requested 45000.';
  const { result, server } = await play(() => ({ status: 429, error: { message } }));
  expect([result.reason, server.requests.length]).toEqual(['context', 1]);
});

test("within one map, a throttled model's items hold up no others", async () => {
  const { met, arrive } = meeting(10);
  const agents = { slow: { description: 'd', prompt: 'p', model: 'anthropic/slow' } };
  const state = { isOpen: false, isTaken: false };
  void met.then(() => Object.assign(state, { isOpen: true }));
  const respond = async ({ model }) => {
    if (model !== 'slow') return arrive() && 'ok';
    if (state.isTaken && !state.isOpen) return REFUSED;
    state.isTaken = true;
    return met.then(() => 'ok');
  };
  const { engine } = await stage(respond, { model: 'anthropic/m', agents, maxConcurrent: 3 });
  const items = ITEMS.slice(0, 20).map((item, index) => ({ item, agent: index < 10 ? 'slow' : undefined }));
  expect((await engine.map('{item}', items).result).text).toBe('20 of 20 items completed.');
});
