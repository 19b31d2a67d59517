import { expect, test } from 'vitest';
import { desk } from '../support/recorded.ts';
import { delegate, read, script } from '../support/scenario.ts';

const review = script({
  root: [[delegate('good', 'Explore'), delegate('bad', 'Explore')], 'Merged.'],
  good: [[read('f'), read('missing')], 'Red \u001b[31m text.'],
  bad: [{ status: 400 }],
  other: [{ status: 400 }],
});

test("show gives a run's tree and result, and an agent's whole transcript as plain text", async () => {
  const { start, command, json } = await desk(review, { files: { f: 'CONTENT' } });
  const live = JSON.parse((await start('--output-format', 'json')).stdout);
  expect(await json('show', live.runId.slice(0, 6))).toMatchObject({
    ...live,
    durationMs: expect.any(Number),
    task: 'root',
  });
  expect((await command('show', 'last')).stdout).toMatch(
    /completed .* 1\.1 Explore\n.*failed: provider .* 1\.2 Explore.*Merged\./s,
  );
  const { stdout } = await command('show', 'last', '1.1');
  expect(stdout).toMatch(/task\ngood.*call Read.*CONTENT.*Red .* text\..*1\.1 Explore completed$/s);
  expect(stdout).not.toContain('\u001b');
});

test('stats counts by agent type and by tool, over all runs', async () => {
  const { server, start, json, command } = await desk(review, { files: { f: 'CONTENT' } });
  await Promise.all([start(), start()]);
  const { runs, agents, tools } = await json('stats');
  expect({ runs, agents, tools }).toMatchObject({
    runs: 2,
    agents: [
      { name: 'Explore', calls: 4, successRate: 0.5 },
      { calls: 2, successRate: 1 },
    ],
    tools: [
      { name: 'Agent', calls: 4, successRate: 0.5 },
      { name: 'Read', calls: 4, successRate: 0.5 },
    ],
  });
  expect(agents[0].tokens + agents[1].tokens).toBe(server.inputTokens + server.outputTokens);
  expect((await command('stats', 'last')).stdout).toMatch(/Explore +2 +50%/);
});

test('prune removes completed runs, and others only when it is told to', async () => {
  const { start, command, json } = await desk(review);
  const statuses = async () => (await json('runs')).runs.map(({ status }) => status);
  await start();
  await command('run', 'other', '--model', 'anthropic/m');
  await command('runs', 'prune', '--older-than', '1h');
  expect(await statuses()).toEqual(['failed', 'completed']);
  await command('runs', 'prune');
  expect(await statuses()).toEqual(['failed']);
  await command('runs', 'prune', '--all');
  expect((await command('runs')).stdout).toBe('No runs are recorded.');
});

test.each([
  [['resume', 'abc'], /no run "abc"/],
  [['resume'], /Usage/],
  [['show', '../..'], /no run/],
  [['show', 'last', '1.9'], /no agent "1.9"/],
  [['runs', 'purge'], /Usage/],
  [['resume', 'last', '--model', 'sim'], /cannot change between sim and a real one/],
])('troupe %j gets one line, and exit code 2', async (args, message) => {
  const { start, command } = await desk(() => 'done');
  await start();
  const { stderr, exitCode } = await command(...args);
  expect([stderr, stderr.split('\n').length, exitCode]).toEqual([expect.stringMatching(message), 1, 2]);
});
