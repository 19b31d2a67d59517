import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createEngine } from '../../src/index.ts';
import { desk } from '../support/recorded.ts';
import { AUTHOR, git, repositoryWith } from '../support/repository.ts';
import {
  BUSYWORK,
  background,
  bash,
  delegate,
  endings,
  eventOf,
  folderWith,
  meeting,
  read,
  requestsOf,
  SILENCE,
  script,
  stage,
  write,
} from '../support/scenario.ts';

const effect = (name) => bash(`echo ${name} >> effects`);
/** Hangs the first time that it is asked. */
const stallOnce =
  (stalled, reply) =>
  ({ attempt }) =>
    attempt === 1 ? stalled.arrive().then(() => SILENCE) : reply;

test.each(['SIGINT', 'SIGKILL'])(
  'after %s, resume repeats no finished work, and no command whose outcome is unknown',
  async (signal) => {
    const stalled = meeting();
    const { server, start, json, effects, cwd } = await desk(
      script({
        root: [[delegate('quick')], [delegate('busy'), background('thinker')]],
        quick: [[effect('quick')]],
        busy: [
          [effect('first')],
          [bash('echo second >> effects; touch began; sleep 300')],
          ({ results }) => results[0],
        ],
        thinker: [[effect('thinker')], stallOnce(stalled, 'THOUGHT')],
      }),
    );
    const running = start();
    await stalled.met;
    await expect.poll(() => existsSync(join(cwd, 'began')), { timeout: 30_000 }).toBe(true);
    running.kill(signal);
    await running;
    const before = server.requests.length;
    const result = await json('resume', 'last');
    expect(endings(result)).toEqual({ 1: 'completed', 1.1: 'completed', 1.2: 'completed', 1.3: 'completed' });
    expect(result.agents[2].text).toMatch(/outcome of this call is unknown/);
    expect(effects()).toEqual(['first', 'quick', 'second', 'thinker']);
    const repeated = server.requests.slice(before).filter(({ attempt }) => attempt > 1);
    expect(repeated.map(({ task, turn }) => [task, turn])).toEqual([['thinker', 1]]);
    expect(
      requestsOf(server, 'root')
        .at(-1)
        .raw.match(/THOUGHT/g),
    ).toHaveLength(1);
  },
);

test('a run that is over its turns goes on only with more, and keeps its other flags', async () => {
  const { server, start, command, json, effects } = await desk(
    script({ root: [[effect('a')], [effect('b')], 'So far.', [effect('c')], 'All.'] }),
  );
  expect((await start('--max-turns', '3')).stderr).toMatch(/To go on with a higher limit: troupe resume \w{8}/);
  expect([(await command('resume', 'last')).exitCode, server.requests.length]).toEqual([1, 3]);
  expect(await json('resume', 'last', '--max-turns', '9')).toMatchObject({ status: 'completed', text: 'All.' });
  expect([effects(), server.requests.map(({ toolsOff }) => toolsOff)]).toEqual([
    ['a', 'b', 'c'],
    [false, false, true, false, false],
  ]);
});

test('tokens that were spent still count, and children that the limit stopped go on', async () => {
  const heavy = (calls) => ({ calls, inputTokens: 10_000 });
  const { server, start, json } = await desk(
    script({ root: [[delegate('child')]], child: [1, 2, 3, 4].map((name) => heavy([read(`${name}`)])) }),
  );
  await start('--max-tokens', '30000');
  expect(await json('resume', 'last')).toMatchObject({ status: 'exhausted', reason: 'tokens' });
  const result = await json('resume', 'last', '--max-tokens', '200000');
  expect([endings(result), result.usage.inputTokens]).toEqual([
    { 1: 'completed', 1.1: 'completed' },
    server.inputTokens,
  ]);
  expect(requestsOf(server, 'child').map(({ turn }) => turn)).toEqual([0, 1, 2, 3, 4]);
});

test('a run that has completed gives its result again, without a call', async () => {
  const { server, start, command } = await desk(() => 'The answer.');
  await start();
  expect([await command('resume', 'last'), server.requests.length]).toMatchObject([
    { stdout: 'The answer.', exitCode: 0 },
    1,
  ]);
});

test('of four processes that resume at once, one does, and a running run cannot be pruned', async () => {
  const stalled = meeting();
  const release = meeting();
  const { server, start, command } = await desk(({ attempt }) =>
    attempt === 1 ? stalled.arrive().then(() => SILENCE) : release.met.then(() => 'done'),
  );
  const running = start();
  await stalled.met;
  expect((await command('runs', 'prune', 'last')).stderr).toContain(`already running, in process ${running.pid}`);
  running.kill('SIGKILL');
  await running;
  const refused = meeting(3);
  void refused.met.then(release.arrive);
  const rivals = await Promise.all(
    [1, 2, 3, 4].map(() => command('resume', 'last').finally(() => void refused.arrive())),
  );
  expect(rivals.map(({ exitCode }) => exitCode).sort()).toEqual([0, 2, 2, 2]);
  expect(server.requests).toHaveLength(2);
});

test('an agent goes on in the worktree that it had', async () => {
  const stalled = meeting();
  const { start, json } = await desk(
    script({
      root: [[['Agent', { prompt: 'child', isolation: 'worktree' }]]],
      child: [[write('one')], stallOnce(stalled, [write('two')])],
    }),
    { cwd: repositoryWith({ a: 'a' }), env: AUTHOR },
  );
  const running = start();
  await stalled.met;
  running.kill('SIGINT');
  await running;
  const { worktree } = (await json('resume', 'last')).agents[1];
  expect(['one', 'two'].map((name) => readFileSync(join(worktree.path, name), 'utf8'))).toEqual(['x', 'x']);
});

test.each([
  ['its definition no longer asks for one', () => {}, ['one', 'two']],
  ['its folder was deleted', ({ path }) => rmSync(path, { recursive: true }), ['one', 'two']],
  ['it was removed, but not its branch', ({ path }, cwd) => git(cwd, 'worktree', 'remove', path), ['one', 'two']],
  [
    'it was merged and pruned',
    ({ path, branch }, cwd) => {
      git(cwd, 'merge', branch);
      git(cwd, 'worktree', 'remove', path);
      git(cwd, 'branch', '-d', branch);
    },
    ['two'],
  ],
])('an agent has its work in a worktree on resume, though %s', async (why, spoil, changed) => {
  const stalled = meeting();
  const definition = (isolation) => JSON.stringify({ apart: { description: 'a', isolation } });
  const { start, json, cwd, server } = await desk(
    script({
      root: [[delegate('child', 'apart')]],
      child: [
        [bash('touch one; git add one; git commit -qm One')],
        () => (requestsOf(server, 'child').length === 2 ? stalled.arrive().then(() => SILENCE) : [write('two')]),
      ],
    }),
    { cwd: repositoryWith({ a: 'a' }), env: AUTHOR },
  );
  const running = start('--agents', definition('worktree'), '--output-format', 'json');
  await stalled.met;
  running.kill('SIGINT');
  spoil(JSON.parse((await running).stdout).agents[1].worktree, cwd);
  const { worktree } = (await json('resume', 'last', '--agents', definition(undefined))).agents[1];
  expect([readdirSync(worktree.path), worktree.diffstat.match(/one|two/g)]).toEqual([
    ['.git', 'a', 'one', 'two'],
    changed,
  ]);
  expect(requestsOf(server, 'child')[2].notes.join().includes('made anew')).toBe(!why.includes('definition'));
});

test('a compacted context, and a message that was not read, are there after a resume with the other format', async () => {
  const [journalDir, stalled] = [folderWith(), meeting()];
  const { engine, server, cwd } = await stage(
    ({ turn, isSummary, body }) => {
      if (isSummary) return 'SUMMARY';
      if (turn < 6) return { thinking: 'Signed.', calls: [read(`${turn}`)] };
      return body.system ? stalled.arrive().then(() => SILENCE) : { calls: turn === 6 ? [BUSYWORK] : [], text: 'done' };
    },
    { journalDir, model: 'anthropic/m', contextWindow: 8000, files: Array(6).fill('lorem ipsum\n'.repeat(400)) },
  );
  const run = engine.run('root');
  await stalled.met;
  await run.send('UNREAD');
  await engine.close();
  const before = server.requests.length;
  const next = await createEngine({ cwd, journalDir, env: server.env });
  const resumed = next.resume(run.id, { model: 'openai-compatible/m' });
  expect(await eventOf(resumed, { type: 'run_started' })).toMatchObject({ isResumed: true, runId: run.id });
  expect((await resumed.result).status).toBe('completed');
  await next.close();
  expect(server.requests[before].raw).toMatch(/SUMMARY.*UNREAD/);
  expect(server.requests[before].raw).not.toContain('Signed.');
});
