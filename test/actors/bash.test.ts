import { expect, test } from 'vitest';
import { isAlive } from '../support/command.ts';
import { callTools } from '../support/scenario.ts';

const bash = (command, timeout) => ['Bash', { command, timeout }];

test('a command runs in the project, with its output in order and its exit code', async () => {
  const { results, cwd } = await callTools([
    [bash('pwd'), bash('echo out; echo err >&2; echo more; exit 3'), bash('cat')],
  ]);
  expect(results[0]).toEqual([cwd, 'Error: out\nerr\nmore\n[Exit code 3]', '(no output)']);
});

test('a command gets the environment without any key', async () => {
  const { results } = await callTools([[bash('env')]], { env: { DEEPSEEK_API_KEY: 'sk-deepseek', KEPT: 'yes' } });
  expect(results[0][0]).toContain('KEPT=yes');
  expect(results[0][0]).not.toContain('sk-');
});

test('a command that runs too long or prints without end is stopped, and its output is capped', async () => {
  const [[slow, endless]] = (await callTools([[bash('sleep 600', 200), bash('yes')]])).results;
  expect(slow).toBe('Error: [Timed out after 200 ms, and was ended.]');
  expect(endless).toMatch(/cut, from \d+ characters.*Printed too much/s);
  expect(endless.length).toBeLessThan(31_000);
});

test('what a command leaves in the background ends with it', async () => {
  const [[pid]] = (await callTools([[bash('sleep 600 & echo $!')]])).results;
  expect(pid).toMatch(/^\d+$/);
  await expect.poll(() => isAlive(pid)).toBe(false);
});

test.each([{}, { disallowedTools: ['Read(private)'] }])('a command can open its streams by name: %j', async (rules) => {
  const command = 'echo a > /dev/stderr; echo b; echo c > /dev/stdout; echo d | tee /dev/stderr; exit 3';
  // So many that the last are the launcher's.
  const { results } = await callTools([Array(12).fill(bash(command))], { files: { private: '' }, ...rules });
  expect(results[0]).toEqual(Array(12).fill('Error: a\nb\nc\nd\nd\n[Exit code 3]'));
});

test('so can a hook', async () => {
  const command = 'grep -o PreToolUse /dev/stdin > /dev/stderr; echo unseen > /dev/stdout; exit 2';
  const hooks = { PreToolUse: [{ hooks: [{ type: 'command', command }] }] };
  const [[result]] = (await callTools([[bash(`: ${'x'.repeat(90_000)}`)]], { hooks })).results;
  expect(result).toMatch(/^Error: .*PreToolUse\W*$/s);
  expect(result).not.toMatch(/unseen|device/);
});
