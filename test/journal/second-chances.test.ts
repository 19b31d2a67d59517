import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { desk } from '../support/recorded.ts';
import {
  BUSYWORK,
  background,
  bare,
  bash,
  delegate,
  endings,
  folderWith,
  requestsOf,
  script,
  stage,
} from '../support/scenario.ts';

const NO_CREDIT = { status: 402 };
/** The account runs dry when `task` asks for that turn, and stays so until `refill`. */
function account(respond, task, turn) {
  let state = 'full';
  return {
    refill() {
      state = 'refilled';
    },
    respond(request) {
      if (state === 'full' && request.task === task && request.turn === turn) state = 'dry';
      return state === 'dry' ? NO_CREDIT : respond(request);
    },
  };
}

test.each([
  ['Agent', delegate('child')],
  ['a background Agent', background('child')],
  ['AgentSwarm', ['AgentSwarm', { prompt: '{item}', items: ['child'] }]],
])('children of %s that an outage failed go on, and their parents never hear of it', async (_, call) => {
  const { respond, refill } = account(
    script({
      root: [[delegate('quick'), call], ({ raw }) => (raw.includes('background, with') ? 'Waiting.' : 'done')],
      quick: ['QUICK'],
      child: [() => isWaiting().then(() => [delegate('grandchild')]), ({ results }) => bare(results[0])],
      grandchild: [[BUSYWORK], 'FOUND'],
    }),
    'grandchild',
    1,
  );
  const { engine, server } = await stage(respond, { journalDir: folderWith() });
  const run = engine.run('root');
  const isWaiting = () =>
    expect
      .poll(() => run.snapshot().agents, { timeout: 30_000 })
      .toMatchObject({
        1: { state: 'waitingForChildren', turns: call[1].run_in_background ? 2 : 1 },
        1.1: { state: 'completed' },
      });
  expect(Object.values(endings(await run.result))).toEqual([
    'failed: quota',
    'completed',
    'failed: quota',
    'failed: quota',
  ]);
  await engine.resume(run.id).result;
  refill();
  const before = server.requests.length;
  expect(Object.values(endings(await engine.resume(run.id).result))).toEqual(Array(4).fill('completed'));
  expect(server.requests.slice(before).map(({ task }) => task)).toEqual(['grandchild', 'child', 'root']);
  expect(server.requests.at(-1).raw.match(/QUICK|FOUND|quota/g)).toEqual(['QUICK', 'FOUND']);
});

test('a message that came with the report of such a child is still read, once', async () => {
  const { respond, refill } = account(script({ root: [[delegate('child')]] }), 'child', 0);
  const { engine, server } = await stage(
    async (request) => {
      if (request.task === 'child' && request.attempt === 1) await run.send('STEER');
      return respond(request);
    },
    { journalDir: folderWith() },
  );
  const run = engine.run('root');
  await run.result;
  refill();
  await engine.resume(run.id).result;
  expect(server.requests.at(-1).raw.match(/STEER|quota/g)).toEqual(['STEER']);
});

test('a failure that its parent has answered stays one', async () => {
  const { engine, server } = await stage(
    script({
      root: [[delegate('child')], [BUSYWORK], ({ attempt }) => (attempt === 1 ? NO_CREDIT : 'done')],
      child: [NO_CREDIT],
    }),
    { journalDir: folderWith() },
  );
  const { runId } = await engine.run('root').result;
  expect(endings(await engine.resume(runId).result)).toEqual({ 1: 'completed', 1.1: 'failed: quota' });
  expect(requestsOf(server, 'child')).toHaveLength(1);
});

test("a child whose answer the run's cap cut off goes on when the cap is raised", async () => {
  const { engine, server } = await stage(
    script({
      root: [{ calls: [delegate('child')], inputTokens: 14_000 }],
      child: [{ text: 'HAL', stop: 'limit' }, 'WHOLE'],
    }),
    { journalDir: folderWith() },
  );
  const first = await engine.run('root', { maxTokens: 20_000 }).result;
  expect(endings(first)).toEqual({ 1: 'exhausted: tokens', 1.1: 'exhausted: tokens' });
  const result = await engine.resume(first.runId, { maxTokens: 200_000 }).result;
  expect(endings(result)).toEqual({ 1: 'completed', 1.1: 'completed' });
  expect(server.requests.at(-1).results.map(bare)).toEqual(['WHOLE']);
});

test('a stop that races a failing call leaves a history that can be resumed', async () => {
  const fail = {
    name: 'Fail',
    description: 'Fails.',
    readOnly: true,
    input: z.object({}),
    run() {
      // The host is held until the actor has answered, so that the stop comes between the two.
      setImmediate(() => {
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
        run.cancel();
      });
      throw new Error('BROKEN');
    },
  };
  const { engine, server } = await stage(script({ root: [[['Fail', {}]]] }), {
    journalDir: folderWith(),
    tools: [fail],
  });
  const run = engine.run('root');
  await run.result;
  expect((await engine.resume(run.id).result).status).toBe('completed');
  expect(server.requests.at(-1).results).toEqual([expect.stringContaining('BROKEN')]);
});

test.each(['SIGINT', 'SIGKILL'])(
  'after %s in its PostToolUse hook, a command has its result, and its hook',
  async (signal) => {
    const hook = `if [ -e hooked ]; then echo HOOKED >&2; exit 2; fi; touch hooked; sleep 300`;
    const settings = { hooks: { PostToolUse: [{ hooks: [{ type: 'command', command: hook }] }] } };
    const { start, json, effects, cwd } = await desk(
      script({ root: [[bash('echo once >> effects; echo RESULT')], ({ results }) => results[0]] }),
      { files: { '.troupe/settings.json': JSON.stringify(settings) } },
    );
    const running = start('--trust');
    await expect.poll(() => existsSync(join(cwd, 'hooked')), { timeout: 30_000 }).toBe(true);
    running.kill(signal);
    await running;
    expect([(await json('resume', 'last')).text, effects()]).toEqual([
      expect.stringMatching(/^RESULT.*HOOKED/s),
      ['once'],
    ]);
  },
);

test('a call whose input held a key is not made with the placeholder', async () => {
  let isAllowed = false;
  const { engine, server, cwd } = await stage(
    script({
      root: [
        () => [bash(`echo ${server.env.OPENAI_API_KEY} > secret`), bash('echo > plain')],
        [bash('echo "a[key]" > code')],
      ],
    }),
    { journalDir: folderWith(), approve: () => isAllowed || new Promise(() => run.cancel()) },
  );
  const run = engine.run('root');
  await run.result;
  isAllowed = true;
  await engine.resume(run.id).result;
  expect(['secret', 'plain', 'code'].map((name) => existsSync(join(cwd, name)))).toEqual([false, true, true]);
  expect(server.requests[1].results[0]).toMatch(/not run.*key/);
});

test('approvals that are given on resume replace the old ones, and bans are added to', async () => {
  const { respond, refill } = account(
    script({ root: [['a', 'b', 'c'].map((name) => bash(`touch ${name}`))] }),
    'root',
    0,
  );
  const { engine, cwd } = await stage(respond, { journalDir: folderWith() });
  const { runId } = await engine.run('root', { allowedTools: ['Bash'], disallowedTools: ['Bash(touch c)'] }).result;
  refill();
  await engine.resume(runId, { allowedTools: ['Bash(touch b)', 'Bash(touch c)'], disallowedTools: ['WebFetch'] })
    .result;
  expect(['a', 'b', 'c'].map((name) => existsSync(join(cwd, name)))).toEqual([false, true, false]);
});

test('hooks that were given as an option must be given again', async () => {
  const hooks = { PreToolUse: [{ hooks: [{ type: 'command', command: 'exit 2' }] }] };
  const journalDir = folderWith();
  const { engine, cwd } = await stage(() => NO_CREDIT, { journalDir, hooks });
  const { runId } = await engine.run('root').result;
  const [without, waived] = await Promise.all(
    [{}, { hooks: {} }].map((given) => stage(() => 'done', { journalDir, cwd, ...given })),
  );
  expect(() => without.engine.resume(runId)).toThrow(/hooks must be given again/);
  expect((await waived.engine.resume(runId).result).status).toBe('completed');
});

test.each([
  ['helper', 'child'],
  ['explorer', 'child'],
  ['Explore', 'child'],
  ['explorer', 'root'],
])('without the file of %s, the %s is not resumed until it is back', async (name, who) => {
  const file = `---\nname: ${name}\ndescription: d\n---\nOWN PROMPT`;
  const { respond, refill } = account(script({ root: [who === 'child' ? [delegate('child', name)] : 'done'] }), who, 0);
  const { start, command, json, cwd, lastJournal } = await desk(respond, { files: { '.troupe/agents/a.md': file } });
  await start('--trust', ...(who === 'root' ? ['--agent', name] : []));
  refill();
  const [path, journal] = [join(cwd, '.troupe/agents/a.md'), await lastJournal()];
  const before = readFileSync(journal, 'utf8');
  rmSync(path);
  expect(await command('resume', 'last')).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(`"${name}"`) });
  expect(readFileSync(journal, 'utf8')).toBe(before);
  writeFileSync(path, file);
  expect(new Set(Object.values(endings(await json('resume', 'last'))))).toEqual(new Set(['completed']));
});
