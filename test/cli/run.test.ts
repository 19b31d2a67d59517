import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isAlive, troupe } from '../support/command.ts';
import { BUSYWORK, fan, folderWith, SILENCE, serverFor } from '../support/scenario.ts';

const RUN = ['run', 'root', '--model', 'anthropic/m'];
const fanOut = ({ task, turn }) => (task === 'root' && turn === 0 ? { calls: fan(2) } : `${task} is done`);

test('the result goes to standard output, and progress to standard error', async () => {
  const { stdout, stderr, exitCode } = await troupe(RUN, await serverFor(fanOut));
  expect([stdout, exitCode]).toEqual(['root is done', 0]);
  expect(stderr).toMatch(/1\.2 general-purpose completed\n.*The run completed\. 3 agents/s);
});

test('json is the result, and stream-json is one event a line, ending with it', async () => {
  const server = await serverFor(fanOut);
  const result = JSON.parse((await troupe([...RUN, '--output-format', 'json'], server)).stdout);
  expect(result).toMatchObject({ status: 'completed', text: 'root is done', usage: { costUsd: null } });
  expect(result.agents.map(({ id, parentId }) => [id, parentId])).toEqual([
    ['1', null],
    ['1.1', '1'],
    ['1.2', '1'],
  ]);
  const events = (await troupe([...RUN, '--output-format=stream-json'], server)).stdout
    .split('\n')
    .map((line) => JSON.parse(line));
  expect([events[0].type, events.at(-1).type, events.at(-1).text]).toEqual(['run_started', 'result', 'root is done']);
});

test('the task can come from standard input or -p, and the model from TROUPE_MODEL', async () => {
  const env = { ...(await serverFor(fanOut)).env, TROUPE_MODEL: 'openai-compatible/m' };
  expect((await troupe(['run'], { env, input: 'piped' })).stdout).toBe('piped is done');
  expect((await troupe(['run', 'Review:', '-'], { env, input: 'diff' })).stdout).toMatch(/^Review:\s+diff/);
  expect((await troupe(['-p', 'short'], { env })).stdout).toBe('short is done');
});

test('--agents, --agent and --append-system-prompt shape the root', async () => {
  const server = await serverFor(() => 'done');
  const agents = JSON.stringify({ critic: { description: 'c', prompt: 'Be harsh.', tools: ['Read', 'Grep'] } });
  await troupe(
    [
      ...RUN,
      '--agents',
      agents,
      '--agent',
      'critic',
      '--append-system-prompt',
      'In French.',
      '--disallowed-tools',
      'Grep',
    ],
    server,
  );
  expect(server.requests[0]).toMatchObject({
    tools: ['Read'],
    system: expect.stringMatching(/^Be harsh\..*In French\.$/s),
  });
});

test('a run that is cut short prints what it had, says why, and exits with 1', async () => {
  const { stdout, stderr, exitCode } = await troupe(
    [...RUN, '--max-turns', '2'],
    await serverFor(() => ({ text: 'So far.', calls: [BUSYWORK] })),
  );
  expect([stdout, exitCode]).toEqual(['So far.\n\nSo far.', 1]);
  expect(stderr).toContain('exhausted: it reached a turn limit (see --max-turns)');
});

test.each(['SIGINT', 'SIGTERM'])('%s stops everything, and what was finished is still printed', async (signal) => {
  const server = await serverFor(
    ({ task }) => ({ root: { calls: fan(3) }, 'child 0': 'First report.' })[task] ?? SILENCE,
  );
  const child = troupe([...RUN, '--max-concurrent', '1'], server);
  await expect.poll(() => server.requests.length, { timeout: 30_000 }).toBe(3);
  child.kill(signal);
  const { stdout, stderr, exitCode } = await child;
  expect([stdout, exitCode]).toEqual(['## 1.1 general-purpose (completed)\n\nFirst report.', 130]);
  expect(stderr).toContain('2 of 3 subagents did not complete.');
});

test('no command outlives the engine, even after kill -9', async () => {
  const { env } = await serverFor(() => ({
    calls: [['Bash', { command: 'sleep 600 & echo $! > tmp; mv tmp pid; wait' }]],
  }));
  const cwd = folderWith();
  const child = troupe([...RUN, '--allowed-tools', 'Bash'], { env, cwd });
  await expect.poll(() => existsSync(join(cwd, 'pid')), { timeout: 30_000 }).toBe(true);
  const pid = readFileSync(join(cwd, 'pid'), 'utf8').trim();
  expect(await isAlive(pid)).toBe(true);
  child.kill('SIGKILL');
  await expect.poll(() => isAlive(pid), { timeout: 10_000 }).toBe(false);
});

test('a denial is told to the user too, with the flag that lifts it', async () => {
  const { stderr } = await troupe(
    RUN,
    await serverFor(({ turn }) => (turn === 0 ? { calls: [['Bash', { command: 'ls' }]] } : 'done')),
  );
  expect(stderr).toMatch(/warning: Bash was denied.*--permission-mode/);
});

test.each(['text', 'json', 'stream-json'])('%s output holds no key and no escape sequence', async (format) => {
  const server = await serverFor(({ headers }) => `\u001b]0;title\u0007\u009b2J ${headers['x-api-key']}`);
  const { stdout } = await troupe([...RUN, '--output-format', format], server);
  expect(stdout).toContain('\\u001b]0;title\\u0007\\u009b2J [key]');
  expect(stdout).not.toContain(server.env.ANTHROPIC_API_KEY);
});

test('sim reviews real files through a nested fan-out, and is labelled everywhere', async () => {
  const cwd = folderWith({
    'a/x.js': `${'fine\n'.repeat(2100)}eval(input)`,
    'a/y.png': Buffer.alloc(4),
    'b/z z.py': '# TODO: test',
  });
  const { stdout } = await troupe(['run', 'Review a/ and b/.', '--model', 'sim', '--output-format', 'stream-json'], {
    cwd,
  });
  const events = stdout.split('\n').map((line) => JSON.parse(line));
  const { text, agents } = events.at(-1);
  expect(text.split('\n')).toEqual([
    '[simulated] Pattern rules, not a model. Files read: 2. Lines flagged: 2.',
    '- a/x.js:2101: runs a string as code',
    expect.stringMatching(/^! a\/y\.png was not reviewed: .*binary/),
    '- b/z z.py:1: unfinished work',
  ]);
  expect(agents.map(({ depth }) => depth).sort()).toEqual([0, 1, 1, 2, 2, 2]);
  expect(
    events.every(({ simulated }) => simulated) && agents.every((agent) => agent.text.startsWith('[simulated]')),
  ).toBe(true);
});

test('sim says so when it could not read', async () => {
  const { stdout } = await troupe(['run', 'Review a.js', '--model', 'sim', '--disallowed-tools', 'Read'], {
    cwd: folderWith({ 'a.js': '' }),
  });
  expect(stdout).toContain('! The review is unfinished: Read was not available');
});
