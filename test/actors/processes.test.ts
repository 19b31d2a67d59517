import { describe, expect, test } from 'vitest';
import { runChild } from '../../src/services/child-processes.ts';
import { Launcher } from '../../src/services/launcher.ts';
import { bashCommand, guarded, runProcess } from '../../src/services/processes.ts';
import { isAlive } from '../support/command.ts';

const TERMS = { cwd: '/', env: { PATH: process.env.PATH }, timeoutMs: 30_000 };
const shell = (command) => guarded(bashCommand(command));
const allEnd = (pids) =>
  expect.poll(async () => (await Promise.all(pids.map(isAlive))).includes(true), { timeout: 20_000 }).toBe(false);

async function runInLauncher(argv, options) {
  const launcher = new Launcher();
  return launcher.run(argv, options).finally(() => launcher.close());
}

describe.each([
  ['the host', runChild],
  ['the launcher', runInLauncher],
])('a process of %s', (_, run) => {
  test('gets its input and its own environment alone, and gives both streams and its exit code', async () => {
    const options = { ...TERMS, env: { ...TERMS.env, OWN: 'naïve' }, input: '队列' };
    expect(await run(shell('cat; echo "$OWN$HOME" >&2; exit 3'), options)).toEqual({
      stdout: '队列',
      stderr: 'naïve\n',
      exitCode: 3,
    });
  });

  test('loses no output that is passed on', async () => {
    const pieces = [];
    await run(shell('seq 300000'), { ...TERMS, onOutput: (text) => pieces.push(text) });
    expect(pieces.join('') === `${Array.from({ length: 300_000 }, (_, index) => index + 1).join('\n')}\n`).toBe(true);
  });

  test('is ended for time, for output and by its signal', async () => {
    const stop = new AbortController();
    const results = await Promise.all([
      run(shell('sleep 300'), { ...TERMS, timeoutMs: 50 }),
      run(shell('yes'), TERMS),
      run(shell('echo up; sleep 300'), { ...TERMS, signal: stop.signal, onOutput: () => stop.abort() }),
    ]);
    expect(results.map(({ exitCode, stoppedFor }) => `${exitCode} ${stoppedFor}`)).toEqual([
      'null time',
      'null output',
      'null undefined',
    ]);
  });

  test('that cannot start says why', async () => {
    await expect(run(['no-such-program'], TERMS)).rejects.toThrow('no-such-program could not be started in /: ENOENT');
  });
});

test('a burst moves to the launcher, which is replaced if it dies and ends in the next lull', async () => {
  const parentOfNext = async () => Number((await runProcess(shell('echo $PPID'), TERMS)).stdout);
  const parents = await Promise.all(Array.from({ length: 12 }, parentOfNext));
  expect(parents.map((parent) => parent === process.pid)).toEqual([...Array(8).fill(true), ...Array(4).fill(false)]);

  let orphan = 0;
  const onOutput = (pid) => {
    orphan = Number(pid);
    process.kill(parents[11], 'SIGKILL');
  };
  await expect(runProcess(shell('echo $$; sleep 300'), { ...TERMS, onOutput })).rejects.toThrow('died');
  const next = await parentOfNext();
  expect([process.pid, parents[11]]).not.toContain(next);
  await allEnd([orphan, next]);
});
