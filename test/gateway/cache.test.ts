import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { WarmUp } from '../../machines/calls/warm-up.ts';
import { realClock } from '../../src/gateway/clock.ts';
import { troupe } from '../support/command.ts';
import { outside } from '../support/outside.ts';
import { fan, MODELS, meeting, play, stage } from '../support/scenario.ts';

const LONG = 'Check each line with care. '.repeat(1500);
const agents = { long: { description: 'd', prompt: LONG, tools: 'Read' } };
const ITEMS = ['a', 'b', 'c', 'd'];

/** How many requests the server had got when it began its first response. */
function firstAnswer() {
  const seen = { requests: 0, before: undefined };
  const respond = async () => {
    if (++seen.requests === 1) {
      await new Promise((resolve) => setTimeout(resolve, 400));
      seen.before = seen.requests;
    }
    return 'ok';
  };
  return { seen, respond };
}

test.each(['anthropic/m', 'openai/m', 'google/m'])(
  '%s: one sibling warms a cold prefix for the rest',
  async (model) => {
    const { seen, respond } = firstAnswer();
    const { engine } = await stage(respond, { model, agents, maxThreads: 1 });
    expect((await engine.map('{item}', ITEMS, { agent: 'long' }).result).status).toBe('completed');
    expect(seen).toEqual({ requests: 4, before: 1 });
  },
);

test.each([
  ['has no discount', 'openai-compatible/m', LONG],
  ['is too short to cache', 'anthropic/m', 'Be brief.'],
])('siblings do not wait for a prefix that %s', async (_, model, prompt) => {
  const { arrive } = meeting(4);
  const { engine } = await stage(() => arrive().then(() => 'ok'), {
    model,
    agents: { long: { ...agents.long, prompt } },
  });
  expect((await engine.map('{item}', ITEMS, { agent: 'long' }).result).status).toBe('completed');
});

test('siblings wait no longer when the first one fails, and ten seconds at most', async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const [warmUp, released] = [new WarmUp(realClock()), []];
  for (const key of ['fails', 'hangs']) {
    expect([warmUp.holds(key, expect.unreachable), warmUp.holds(key, () => released.push(key))]).toEqual([false, true]);
  }
  warmUp.failed('fails');
  await vi.advanceTimersByTimeAsync(9999);
  expect(released).toEqual(['fails']);
  await vi.advanceTimersByTimeAsync(1);
  expect(released).toEqual(['fails', 'hangs']);
});

test.each(MODELS)("%s: siblings' requests are the same bytes up to their tasks", async (model) => {
  const respond = ({ task, turn }) => (task === 'root' && turn === 0 ? { calls: fan(3) } : 'ok');
  const { server } = await play(respond, { model });
  const children = server.requests.filter(({ task }) => task !== 'root');
  expect(new Set(children.map(({ raw, task }) => raw.replace(task, ''))).size).toBe(1);
});

test.each([
  ['anthropic/m', ({ messages }) => messages[0].content, 'cache_control'],
  ['openai/gpt-6-luna', ({ input }) => input[1].content, 'prompt_cache_breakpoint'],
])('%s: the part of a long template before the item is marked as a prefix', async (model, contentOf, mark) => {
  const { engine, server } = await stage(() => 'ok', { model });
  await engine.map(`${LONG}{item}!`, ['a']).result;
  expect(contentOf(server.requests[0].body).map((block) => [block.text, mark in block])).toEqual([
    [LONG, true],
    ['a!', false],
  ]);
});

const folder = outside('referee');

describe.skipIf(!folder)('the referee (skipped when it is absent)', () => {
  test('sees 12 siblings write a 10,000-token prompt once, at under a third of the uncached cost', async () => {
    const [{ startReferee }, { prompt }] = await Promise.all(
      ['server', 'script'].map((name) => import(`${folder}/${name}.mjs`)),
    );
    const referee = await startReferee({ cache: true, ttft: 200 });
    onTestFinished(referee.close);
    const task = prompt({ steps: [{ fan: 12, type: 'long', child: { steps: [] } }] });
    const flags = ['--model', 'anthropic/m', '--agents', JSON.stringify(agents), '--output-format', 'json'];
    const { stdout } = await troupe(['run', task, ...flags], {
      env: { ANTHROPIC_BASE_URL: referee.url, ANTHROPIC_API_KEY: 'key' },
    });
    const { agents: all, usage } = JSON.parse(stdout);
    const { inputTokens, cacheReadTokens, cacheWriteTokens } = usage;
    expect(all.filter((agent) => agent.usage.cacheWriteTokens > 10_000)).toHaveLength(1);
    const cost = inputTokens + 0.1 * cacheReadTokens + 1.25 * cacheWriteTokens;
    expect((inputTokens + cacheReadTokens + cacheWriteTokens) / cost).toBeGreaterThan(3);
  });
});
