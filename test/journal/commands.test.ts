import { readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { NO_USAGE } from '../../src/engine/results.ts';
import { Chronicle } from '../../src/journal/chronicle.ts';
import { troupe } from '../support/command.ts';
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

test('prune checks every id before it removes any, and spares what was active of late', async () => {
  const { start, command, json, lastJournal } = await desk(() => 'done');
  await start();
  const older = (await json('runs')).runs[0].runId;
  await start();
  const newer = (await json('runs')).runs[0].runId;
  utimesSync(await lastJournal(), 1, 1);
  expect((await command('runs', 'prune', older, 'nothing')).exitCode).toBe(2);
  expect(await json('runs', 'prune', older, '--older-than', '1h')).toEqual({ removed: [], kept: 2 });
  expect(await json('runs', 'prune', 'last', 'last', '--older-than', '1h')).toEqual({ removed: [newer], kept: 1 });
});

test('a journal of a newer format is never pruned, and stats does not call it absent', async () => {
  const { start, command, json, lastJournal } = await desk(() => 'done');
  await start();
  const path = await lastJournal();
  writeFileSync(path, readFileSync(path, 'utf8').replace('"version":1', '"version":2'));
  expect((await command('runs', 'prune', 'last')).stderr).toContain('Upgrade Troupe');
  expect(await json('runs', 'prune', '--all')).toEqual({ removed: [], kept: 1 });
  expect((await command('stats')).stdout).toBe('No run could be read.');
});

test("last is no other folder's run, but for show; and a completed run needs no key", async () => {
  const { start, HOME, json } = await desk(() => 'The answer.');
  await start();
  const elsewhere = (...args) => troupe(args, { env: { HOME } });
  for (const args of [['resume'], ['runs', 'prune']])
    expect(await elsewhere(...args, 'last')).toMatchObject({ exitCode: 2, stderr: expect.stringMatching(/no run in/) });
  expect((await elsewhere('show', 'last')).stdout).toContain('The answer.');
  const { runId } = await json('show', 'last');
  expect(await elsewhere('resume', runId)).toMatchObject({ stdout: 'The answer.', exitCode: 0 });
  const { stdout } = await elsewhere('resume', runId, '--output-format', 'stream-json');
  expect(JSON.parse(stdout)).toMatchObject({ type: 'result', runId, text: 'The answer.' });
});

test('an agent that was killed has the time that it worked, and none of the time between processes', () => {
  const accepted = (agent, parentId) => ({ type: 'accepted', agent, facts: { parentId, usage: NO_USAGE } });
  const chronicle = Chronicle.of([
    { at: 0, type: 'run' },
    { at: 0, ...accepted('1', null) },
    { at: 0, type: 'started', agent: '1' },
    { at: 100, ...accepted('1.1', '1') },
    { at: 200, type: 'started', agent: '1.1' },
    { at: 900, type: 'saved', agent: '1.1' },
    { at: 50_000, type: 'resumed' },
    { at: 50_000, type: 'revived', agent: '1' },
    { at: 50_000, type: 'revived', agent: '1.1' },
    { at: 50_000, type: 'started', agent: '1.1' },
    { at: 50_050, type: 'saved', agent: '1.1' },
  ]);
  expect(chronicle.result().agents.map(({ workMs }) => workMs)).toEqual([100, 750]);
  expect(chronicle.agents.get('1.1').lifetime.idleMs).toBe(49_100);
});

test.each([
  [['resume', 'last', '--agent', 'Explore'], /--agent cannot change/],
  [['runs', '--older-than', '1h'], /Usage/],
  [['resume', 'abc'], /no run "abc"/],
  [['resume'], /Usage/],
  [['show', '../..'], /no run/],
  [['show', 'last', '1.9'], /no agent "1.9"/],
  [['runs', 'purge'], /Usage/],
  [['resume', 'last', '--model', 'sim'], /cannot change between sim and a real one/],
])('troupe %j gets one line, and exit code 2', async (args, message) => {
  const { start, command } = await desk(() => ({ status: 400 }));
  await start();
  const { stderr, exitCode } = await command(...args);
  expect([stderr, stderr.split('\n').length, exitCode]).toEqual([expect.stringMatching(message), 1, 2]);
});
