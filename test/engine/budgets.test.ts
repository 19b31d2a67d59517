import { describe, expect, test } from 'vitest';
import { totalTokens } from '../../src/index.ts';
import { BUSYWORK, delegate, endings, fan, meeting, play, SILENCE, stage } from '../support/scenario.ts';

describe('when every agent starts five more', () => {
  const breed = ({ turn }) => (turn === 0 ? { calls: fan(5) } : 'done');

  test('the depth limit alone stops the tree', async () => {
    const { result, server } = await play(breed, { maxDepth: 2, maxAgents: 1e6 });
    expect(result).toMatchObject({ status: 'completed', refusedDelegations: 125 });
    expect(result.agents).toHaveLength(31);
    const refused = server.requests.find(({ results }) => results[0]?.includes('depth limit of 2'));
    expect(refused.results[0]).toContain('Do this work yourself');
    expect(refused.tools).not.toContain('Agent');
  });

  test('the agent limit alone stops the tree', async () => {
    const { result, server } = await play(breed, { maxDepth: 1000, maxAgents: 12, maxThreads: 2 });
    expect(result.agents).toHaveLength(13);
    expect(server.requests.flatMap(({ results }) => results)).toContainEqual(
      expect.stringContaining('limit of 12 subagents'),
    );
  });

  test('the token limit alone stops the tree, without being passed, and the run says so', async () => {
    const { result, server } = await play(breed, { maxDepth: 1000, maxAgents: 1e6, maxTokens: 40_000, maxThreads: 2 });
    expect(new Set(Object.values(endings(result)))).toEqual(new Set(['exhausted: tokens']));
    expect(totalTokens(result.usage)).toBe(server.inputTokens + server.outputTokens);
    expect(totalTokens(result.usage)).toBeLessThanOrEqual(40_000);
    expect(totalTokens(result.usage)).toBeGreaterThan(36_000);
  });
});

test('a child that repeats one call for ever is stopped by its own token limit, and its parent goes on', async () => {
  const { result, server } = await play(
    ({ task, turn }) =>
      task !== 'root' ? { calls: [BUSYWORK] } : turn === 0 ? { calls: [delegate('loop', 'thrifty')] } : 'done',
    { agents: { thrifty: { description: 't', maxTokens: 9000 } } },
  );
  expect(endings(result)).toEqual({ 1: 'completed', 1.1: 'exhausted: tokens' });
  expect(totalTokens(result.agents[1].usage)).toBeLessThanOrEqual(9000);
  expect(server.requests.at(-2).body.max_tokens).toBeLessThan(2000);
});

test("the root's turn limit is its own, and is never passed", async () => {
  const { result } = await play(
    ({ task, turn }) => {
      if (task === 'root') return { calls: [turn === 0 ? delegate('long') : BUSYWORK] };
      return turn < 11 ? { calls: [['Glob', { pattern: `${turn}` }]] } : 'done';
    },
    { maxTurns: 3 },
  );
  expect(result.agents).toMatchObject([
    { status: 'exhausted', reason: 'turns', turns: 3, maxTurns: 3 },
    { status: 'completed', turns: 12, maxTurns: 100 },
  ]);
});

test.each([
  ['an answer', 'done', 'completed'],
  ['a call', { calls: [BUSYWORK] }, 'exhausted'],
])('with one turn, %s ends the agent after one request', async (_, reply, status) => {
  const { result, server } = await play(() => reply, { maxTurns: 1 });
  expect([result.status, server.requests.length]).toEqual([status, 1]);
});

test('a deadline ends the whole run as exhausted, and keeps what was finished or half said', async () => {
  const { result } = await play(
    ({ task }) =>
      ({ root: { calls: fan(2) }, 'child 0': 'finished' })[task] ?? { text: [...'half way........'], fault: 'stall' },
    { timeoutMs: 3000 },
  );
  expect(endings(result)).toEqual({ 1: 'exhausted: time', 1.1: 'completed', 1.2: 'exhausted: time' });
  expect(result.agents.map(({ text }) => text)).toEqual(['', 'finished', 'half way.']);
});

test("a child's time limit ends that child alone", async () => {
  const { result } = await play(
    ({ task, turn }) => (task !== 'root' ? SILENCE : turn === 0 ? { calls: [delegate('x', 'hasty')] } : 'done'),
    {
      agents: { hasty: { description: 'h', timeoutMins: 0.002 } },
    },
  );
  expect(endings(result)).toEqual({ 1: 'completed', 1.1: 'exhausted: time' });
});

test('a request that cannot fit the stated window is not sent', async () => {
  const { engine, server } = await stage(() => 'done', { contextWindow: 5000 });
  const { reason } = await engine.run('word '.repeat(10_000)).result;
  expect([reason, server.requests.length]).toEqual(['context', 0]);
});

describe('slots', () => {
  test('a chain of three finishes at one slot and one thread, and a waiting parent makes no call', async () => {
    const next = { root: 'child', child: 'grandchild' };
    const { result, server } = await play(
      ({ task, turn }) => (turn === 0 && next[task] ? { calls: [delegate(next[task])] } : 'done'),
      {
        maxConcurrent: 1,
        maxThreads: 1,
      },
    );
    expect(result.status).toBe('completed');
    expect(server.requests.map(({ task }) => task)).toEqual(['root', 'child', 'grandchild', 'child', 'root']);
    expect(new Set(result.agents.map(({ threadId }) => threadId)).size).toBe(1);
  });

  test('a fifth child queues behind four, and its queue time is reported apart', async () => {
    const fourAtOnce = meeting(4);
    const { result, server } = await play(
      async ({ task, turn }) => {
        if (task === 'root') return turn === 0 ? { calls: fan(5) } : 'done';
        await fourAtOnce.arrive();
        return { text: 'done', delayMs: 100 };
      },
      { maxConcurrent: 4 },
    );
    expect(new Set(Object.values(endings(result)))).toEqual(new Set(['completed']));
    expect(server.peakOpen).toBe(4);
    expect(result.agents[5].queuedMs).toBeGreaterThanOrEqual(99);
  });

  test('slots come back after every kind of ending', async () => {
    const twoAtOnce = meeting(2);
    const replies = {
      ok: 'fine',
      error: { status: 400 },
      loop: { calls: [BUSYWORK] },
      slow: SILENCE,
      cut: { text: 'a', stop: 'limit' },
    };
    const children = Object.keys(replies).map((task) => delegate(task, task === 'slow' ? 'hasty' : 'brief'));
    const turns = [{ calls: [...children, ...children] }, { calls: fan(2) }, 'done'];
    const { result } = await play(
      ({ task, turn }) => (task === 'root' ? turns[turn] : (replies[task] ?? twoAtOnce.arrive().then(() => 'met'))),
      {
        maxConcurrent: 2,
        agents: { brief: { description: 'b', maxTurns: 2 }, hasty: { description: 'h', timeoutMins: 0.002 } },
      },
    );
    expect(new Set(Object.values(endings(result))).size).toBe(5);
    expect(result.agents.slice(-2).map(({ text }) => text)).toEqual(['met', 'met']);
  });
});

test('a server that reports zero usage does not get round the token limit', async () => {
  const { result } = await play(() => ({ calls: [BUSYWORK], inputTokens: 0, outputTokens: 0 }), { maxTokens: 5000 });
  expect(result.reason).toBe('tokens');
});

test('maxOutputTokens is sent with every call', async () => {
  const { server } = await play(() => 'done', { model: 'anthropic/m', maxOutputTokens: 900 });
  expect(server.requests[0].body.max_tokens).toBe(900);
});
