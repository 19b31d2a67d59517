// Whole runs in which a fan-out could waste money or lose what it has paid for.
import { expect, test } from 'vitest';
import { desk } from '../support/recorded.ts';
import { delegate, endings, fan, folderWith, play, read, requestsOf, script, stage } from '../support/scenario.ts';

const rootFans = (count, child, type) => (request) =>
  request.task !== 'root' ? child(request) : request.turn === 0 ? { calls: fan(count, 'child', type) } : 'merged';

test('a cap of $1 on 200 children is not passed, buys finished ones, and is not called a success', async () => {
  const reader = ({ turn }) => ({ text: Array(50).fill('word '), calls: turn < 3 ? [read('a')] : [] });
  const { result, server } = await play(rootFans(200, reader), {
    model: 'anthropic/m',
    models: { 'anthropic/m': { input: 3, output: 15 } },
    files: { a: 'some text\n'.repeat(400) },
    maxCost: 1,
    maxThreads: 2,
  });
  const finished = result.agents.filter(({ status }) => status === 'completed');
  expect(result).toMatchObject({ status: 'exhausted', reason: 'cost', agents: { length: 201 } });
  expect((server.inputTokens * 3 + server.outputTokens * 15) / 1e6).toBeLessThanOrEqual(1);
  expect(finished.reduce((sum, { usage }) => sum + usage.costUsd, 0)).toBeGreaterThan(0.7);
});

test('256 children at once all run under the default cap', async () => {
  const { result, server } = await play(
    rootFans(256, () => 'done'),
    { maxThreads: 2 },
  );
  expect(Object.values(endings(result))).toEqual(Array(257).fill('completed'));
  expect(server.peakOpen).toBeLessThanOrEqual(16);
});

test('at a deadline, the command prints the work that was finished', async () => {
  const { start } = await desk(
    script({ root: [fan(2)], 'child 0': ['FOUND'], 'child 1': [{ text: [...'half way'], fault: 'stall' }] }),
  );
  const { stdout, stderr, exitCode } = await start('--timeout', '5s');
  expect([stdout, stderr, exitCode]).toEqual([
    expect.stringContaining('FOUND'),
    expect.stringContaining('--timeout'),
    1,
  ]);
});

test('of eight siblings, one writes their prefix to the cache and seven read it', async () => {
  const [cached, ledger] = [new Set(), []];
  // As at the provider, a prefix ends at a marker, and can be read only once a response to it has begun.
  const child = async ({ body: { tools, system } }) => {
    const prefix = JSON.stringify([tools, system]);
    ledger.push(!system.at(-1).cache_control ? 'uncached' : cached.has(prefix) ? 'read' : 'write');
    await new Promise((resolve) => setTimeout(resolve, 100));
    cached.add(prefix);
    return 'done';
  };
  const agents = { long: { description: 'd', prompt: 'Check each line with care. '.repeat(1500) } };
  await play(rootFans(8, child, 'long'), { model: 'anthropic/m', agents, maxThreads: 2 });
  expect(ledger).toEqual(['write', ...Array(7).fill('read')]);
});

test('a child that ended after a restart is not run again by a resume', async () => {
  const { engine, server } = await stage(
    script({
      root: [[delegate('child')], ({ attempt }) => (attempt === 1 ? { status: 401 } : 'merged')],
      child: [[['Append', { line: 'once', thenExit: true }]], 'FOUND'],
    }),
    {
      tools: [new URL('../fixtures/append-tool.js', import.meta.url)],
      permissionMode: 'bypassPermissions',
      journalDir: folderWith(),
    },
  );
  const run = engine.run('root');
  expect(endings(await run.result)).toEqual({ 1: 'failed: auth', 1.1: 'completed' });
  expect(endings(await engine.resume(run.id).result)).toEqual({ 1: 'completed', 1.1: 'completed' });
  expect(requestsOf(server, 'child').map(({ turn }) => turn)).toEqual([0, 1]);
});

test('twenty children against a capacity of two all finish; none retries early, and they do not return together', async () => {
  const RETRY_AFTER_MS = 100;
  const [refusedAt, waits] = [new Map(), []];
  let open = 0;
  const child = async ({ task }) => {
    if (refusedAt.has(task)) waits.push(Date.now() - refusedAt.get(task));
    if (open === 2) {
      refusedAt.set(task, Date.now());
      return { status: 429, headers: { 'retry-after-ms': String(RETRY_AFTER_MS) } };
    }
    open++;
    await new Promise((resolve) => setTimeout(resolve, 100));
    open--;
    return 'done';
  };
  const { result } = await play(rootFans(20, child), { maxConcurrent: 20, maxThreads: 1 });
  expect(Object.values(endings(result))).toEqual(Array(21).fill('completed'));
  expect(Math.min(...waits)).toBeGreaterThanOrEqual(RETRY_AFTER_MS - 2);
  // Were they to come back together, all but two would be refused again, round after round: 90 times in all.
  expect(waits.length).toBeGreaterThan(0);
  expect(waits.length).toBeLessThan(30);
});
