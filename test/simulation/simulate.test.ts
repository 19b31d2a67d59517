import fc from 'fast-check';
import { expect, test } from 'vitest';
import { simulate } from '../../src/simulation/index.ts';
import { summaryOf } from '../../src/simulation/measures.ts';

const row = async (workload, options) =>
  (await simulate({ workload, policies: ['fifo'], seeds: 1, ...options })).policies[0];
const fixed = { turns: 2, modelMs: 1000, toolMs: 500 };
const tree = (fanOut, fields) => ({
  agents: { lead: { ...fixed, fanOut, children: 'worker' }, worker: fixed },
  ...fields,
});

function erlangC(servers, load) {
  const offered = servers * load;
  let blocking = 1;
  for (let count = 1; count <= servers; count++) blocking = (offered * blocking) / (count + offered * blocking);
  return blocking / (1 - load * (1 - blocking));
}

test('an M/M/c queue waits as long as the Erlang C formula says', async () => {
  const [servers, load] = [4, 0.7];
  const workload = {
    limits: { maxConcurrent: servers },
    runs: 50_000,
    arrivalGapMs: { exponential: 1000 / (servers * load) },
    agents: { job: { turns: 1, prefixTokens: 0, modelMs: { exponential: 1000 } } },
  };
  const { queueMs, utilisation } = await row(workload, { seeds: 4 });
  expect(Math.abs(queueMs / ((erlangC(servers, load) * 1000) / (servers * (1 - load))) - 1)).toBeLessThan(0.05);
  expect(utilisation).toBeCloseTo(load, 1);
});

test('a small tree takes exactly what arithmetic says', async () => {
  const free = { provider: { cacheMs: 0 } };
  expect(await row(tree(4, { ...free, limits: { maxConcurrent: 2 } }))).toMatchObject({
    meanMs: 1000 + 2 * 2500 + 1000,
    queueMs: (2 * 2500) / 5,
    utilisation: Number(((2000 + 4 * 2500) / (2 * 7000)).toFixed(4)),
    calls: 10,
  });
  // A refused child's work falls to its parent.
  expect(await row(tree(4, { ...free, limits: { maxDepth: 0 } }))).toMatchObject({
    meanMs: 12_000,
    refusals: 4,
    calls: 10,
  });
});

test('siblings write their prefix once, and each call reads its own history', async () => {
  const agent = {
    ...fixed,
    prefixTokens: 5000,
    inputTokens: 6000,
    addedTokens: 1000,
    outputTokens: 0,
    answerTokens: 0,
  };
  const price = { input: 1e6, output: 0, cacheRead: 0, cacheWrite: 1e6 };
  const costWith = async (cacheMs) =>
    (await row({ runs: 10, provider: { price, cacheMs }, agents: { agent } })).costUsd;
  expect(await costWith(300_000)).toBe(5000 + 10 * 2000);
  expect(await costWith(0)).toBe(10 * 13_000);
});

test.each([
  [{ capacity: 4 }, (200 * 1000) / 4],
  [{ requestsPerMinute: 50 }, (150 / 50) * 60_000],
])('under %j all work gets done, close to the ideal time', async (provider, idealMs) => {
  const { makespanMs, unfinished, calls, rateLimited } = await row({
    runs: 100,
    provider,
    agents: { job: { ...fixed, toolMs: 0 } },
  });
  expect([unfinished, calls]).toEqual([0, 200]);
  expect(makespanMs / idealMs).toBeGreaterThanOrEqual(1);
  expect(makespanMs / idealMs).toBeLessThan(1.1);
  expect(rateLimited).toBeLessThan(30);
});

test('on mixed, the default halves the mean of fifo for no more than 5% of makespan', async () => {
  const [fifo, usual] = (await simulate({ workload: 'mixed', policies: ['fifo', 'default'] })).policies;
  expect(usual.meanMs / fifo.meanMs).toBeLessThanOrEqual(0.5);
  expect(usual.makespanMs / fifo.makespanMs).toBeLessThanOrEqual(1.05);
});

test('any workload ends under every policy, within its caps, and the same way twice', async () => {
  const maybe = (max) => fc.option(fc.integer({ min: 1, max }), { nil: undefined });
  const workloads = fc.record({
    limits: fc.record({
      maxConcurrent: fc.integer({ min: 1, max: 6 }),
      maxDepth: maybe(2),
      maxAgents: maybe(9),
      maxTurns: maybe(5),
      maxTokens: maybe(900_000),
      maxCost: maybe(3),
      timeoutMs: maybe(400_000),
    }),
    provider: fc.record({ capacity: maybe(3), requestsPerMinute: maybe(20), tokensPerMinute: maybe(90_000) }),
    faults: fc.record({ transient: fc.constantFrom(0, 0.4), fatal: fc.constantFrom(0, 0.05) }),
    runs: fc.integer({ min: 1, max: 4 }),
    treeDepth: fc.constant(2),
    agents: fc.constant({ node: { turns: { uniform: [1, 5] }, fanOut: { uniform: [0, 4] }, children: 'node' } }),
  });
  const holds = async (workload, seed) => {
    const result = await simulate({ workload, seed, seeds: 1 });
    expect(await simulate({ workload, seed, seeds: 1 })).toEqual(result);
    for (const { costUsd, utilisation } of result.policies) {
      expect(costUsd).toBeLessThanOrEqual((workload.limits.maxCost ?? Infinity) * workload.runs);
      expect(utilisation).toBeLessThanOrEqual(1);
    }
  };
  await fc.assert(fc.asyncProperty(workloads, fc.nat(999), holds), { seed: 1, numRuns: 150 });
});

test('a sweep tries every combination, and more concurrency keeps the same arrivals', async () => {
  const sweep = { 'fan-out': [2, 4], concurrency: [1, 8] };
  const { policies } = await simulate({ workload: tree(9, { provider: { cacheMs: 0 } }), policies: ['fifo'], sweep });
  expect(policies.map(({ at, meanMs }) => [at.fanOut, at.maxConcurrent, meanMs])).toEqual([
    [2, 1, 7000],
    [2, 8, 4500],
    [4, 1, 12_000],
    [4, 8, 4500],
  ]);
  const stream = { runs: 200, load: 0.1, agents: { job: fixed } };
  expect((await row(stream, { sweep: { concurrency: [64] } })).makespanMs).toBe((await row(stream)).makespanMs);
});

test("an interval is Student's, and one seed has none", () => {
  expect(summaryOf([8, 10, 12].map((meanMs) => ({ meanMs })))).toEqual({ meanMs: 10, intervals: { meanMs: [5, 15] } });
  expect(summaryOf([{ meanMs: 3 }])).toEqual({ meanMs: 3, intervals: null });
});

test('a live trial does the same work as its simulation, through refusals, faults and 429s', async () => {
  const agent = { turns: 3, modelMs: 20, toolMs: 5, fanOut: 2, children: 'agent' };
  const workload = {
    limits: { maxConcurrent: 4, maxDepth: 1 },
    provider: { capacity: 2, firstTokenMs: 1, retryAfterMs: 1 },
    faults: { transient: 0.05 },
    runs: 2,
    treeDepth: 2,
    agents: { agent },
  };
  const simulated = await row(workload, { live: true });
  expect(simulated).toMatchObject({ calls: 42, refusals: 8, unfinished: 0 });
  expect(simulated.live).toMatchObject({ calls: 42, refusals: 8, unfinished: 0, speed: 1 });
});
