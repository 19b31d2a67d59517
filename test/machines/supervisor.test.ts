import { describe, expect, test } from 'vitest';
import { depthFirst } from '../../machines/policies/depth-first.ts';
import { Ranker } from '../../machines/supervisor/ranker.ts';
import { STOP_GRACE_MS, Supervisor } from '../../machines/supervisor/supervisor.ts';
import { RandomWorld } from './random-world.ts';

function playSeeds(count, worldOf) {
  const seen = new Set();
  for (let seed = 0; seed < count; seed++) {
    try {
      for (const { status, reason } of new RandomWorld(seed, worldOf(seed)).play()) seen.add(reason ?? status);
    } catch (error) {
      throw new Error(`seed ${seed}: ${error.message}`, { cause: error });
    }
  }
  return [...seen].sort();
}

describe('random trees', () => {
  const EVERY_ENDING = [
    'completed',
    'context',
    'cost',
    'crash',
    'parent',
    'provider',
    'requested',
    'time',
    'tokens',
    'turns',
  ];

  test('limits hold and each agent settles once, under faults and cancellations', () => {
    const worldOf = (seed) => ({ maxConcurrent: 1 + (seed % 7), threads: 1 + (seed % 20), faults: true });
    expect(playSeeds(3000, worldOf)).toEqual(EVERY_ENDING);
  });

  test('every tree ends at one slot and one thread', () => {
    expect(playSeeds(1000, () => ({ maxConcurrent: 1, threads: 1, faults: true }))).toEqual(EVERY_ENDING);
  });

  test('without faults, every agent completes at one slot', () => {
    expect(playSeeds(500, () => ({ maxConcurrent: 1, threads: 1, faults: false }))).toEqual(['completed']);
  });
});

function supervise({ maxConcurrent = 1, policy = depthFirst, run = {}, agent = {} } = {}) {
  const supervisor = new Supervisor(maxConcurrent, new Ranker(policy, expect.unreachable));
  const unlimited = { maxTurns: 100, maxTokens: Infinity, timeoutMs: Infinity, contextWindow: Infinity };
  const job = { type: 'any', model: 'm', budget: { ...unlimited, replyTokens: 5000, ...agent } };
  const budget = { maxDepth: 5, maxAgents: 100, maxTokens: Infinity, maxCost: Infinity, timeoutMs: Infinity, ...run };
  supervisor.step({ type: 'run', runId: 'r', budget, job }, 0);
  return (type, id, fields = {}, now = 0) =>
    supervisor.step(
      { type, agent: `r/${id}`, job, ending: { status: 'completed' }, inputTokens: 1000, ...fields },
      now,
    );
}

const brief = (effects) => effects.map(({ type, agent }) => `${type} ${agent.slice(2)}`);

test('started work goes before new work, and deep work before shallow', () => {
  const tell = supervise();
  tell('delegate', '1');
  tell('delegate', '1');
  expect(brief(tell('lend-slot', '1'))).toEqual(['start 1.1']);
  tell('delegate', '1.1');
  tell('delegate', '1.1');
  expect(brief(tell('lend-slot', '1.1'))).toEqual(['start 1.1.1']);
  tell('ask-slot', '1.1');
  expect(brief(tell('exited', '1.1.1'))).toEqual(['settled 1.1.1', 'grant-slot 1.1']);
  expect(brief(tell('lend-slot', '1.1'))).toEqual(['start 1.1.2']);
});

test('a policy decides the order', () => {
  const tell = supervise({ policy: { name: 'newest', rankAgent: ({ order }) => -order } });
  for (let count = 0; count < 3; count++) tell('delegate', '1');
  expect(brief(tell('lend-slot', '1'))).toEqual(['start 1.3']);
});

test("an agent's time limit leaves out its waits for children, a slot and a rate limit", () => {
  const tell = supervise({ agent: { timeoutMs: 100 } });
  tell('delegate', '1', {}, 10);
  tell('lend-slot', '1', {}, 10);
  expect(tell('alarm', '1', {}, 100)).toEqual([]);
  tell('throttled', '1.1', {}, 20);
  tell('ask-turn', '1.1', {}, 600_000);
  tell('ask-slot', '1', {}, 600_000);
  expect(tell('exited', '1.1', {}, 600_005)).toMatchObject([
    { type: 'settled', workMs: 15 },
    { type: 'grant-slot' },
    { type: 'set-alarm', at: 600_095 },
  ]);
  expect(tell('alarm', '1', {}, 600_095)[0]).toMatchObject({ type: 'stop', ending: { reason: 'time' } });
  expect(brief(tell('alarm', '1', {}, 600_095 + STOP_GRACE_MS))).toEqual(['kill 1']);
  expect(tell('exited', '1', {}, 700_000)).toMatchObject([{ workMs: 100, queuedMs: 5 }]);
});

test('a turn waits for tokens that other calls have set aside', () => {
  const tell = supervise({ maxConcurrent: 2, run: { maxTokens: 8000 } });
  tell('delegate', '1');
  expect(tell('ask-turn', '1')).toMatchObject([{ type: 'grant-turn', outputTokens: 5000 }]);
  expect(tell('ask-turn', '1.1')).toEqual([]);
  expect(tell('spent', '1', { tokens: 4000 })).toMatchObject([{ agent: 'r/1.1', outputTokens: 3000 }]);
});
