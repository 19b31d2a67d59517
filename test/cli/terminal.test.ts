import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import stringWidth from 'string-width';
import { expect, onTestFinished, test } from 'vitest';
import { drawTree } from '../../src/cli/tree.ts';
import { TROUPE } from '../support/command.ts';
import { fan, folderWith, SILENCE, serverFor } from '../support/scenario.ts';

const agent = (id, state, description = '') => ({
  id,
  parentId: id.includes('.') ? id.replace(/\.\d+$/, '') : null,
  depth: id.split('.').length - 1,
  type: 'Explore',
  color: 'cyan',
  description,
  state,
  turns: 2,
  usage: { inputTokens: 1000, cacheReadTokens: 200, cacheWriteTokens: 0, outputTokens: 34 },
  idleMs: 0,
  startedAt: state === 'queued' ? null : 0,
  endedAt: state === 'completed' ? 1500 : null,
});
const draw = (agents, rows, redact = String) =>
  drawTree(
    { agents: Object.fromEntries(agents.map((each) => [each.id, each])) },
    { columns: 70, rows, redact },
    65_000,
  );

test('the tree shows state, turns, tokens and time, in tree order', () => {
  const agents = [
    agent('1', 'waitingForChildren'),
    agent('1.2', 'completed', 'a\nb'),
    agent('1.10', 'queued'),
    agent('1.2.1', 'thinking'),
  ];
  expect(draw(agents, 24).map((line) => line.trimEnd())).toEqual([
    '1 Explore                      delegating  2 turns   1.2k tok   1m05s',
    '  1.2 Explore: a b             completed   2 turns   1.2k tok    1.5s',
    '    1.2.1 Explore              thinking    2 turns   1.2k tok   1m05s',
    '  1.10 Explore                 queued',
    '1 of 4 agents ended · 1 queued · 4.9k tokens',
  ]);
});

test('a large tree fits the screen, and keeps the agents that are at work', () => {
  const crowd = Array.from({ length: 500 }, (_, index) =>
    agent(`1.${index + 1}`, index === 400 ? 'thinking' : 'completed', '宽'.repeat(90)),
  );
  const lines = draw([agent('1', 'waitingForChildren'), ...crowd], 10);
  expect(lines).toHaveLength(8);
  expect(Math.max(...lines.map((line) => stringWidth(line)))).toBeLessThan(70);
  expect(lines.at(-2)).toMatch(/1\.401 .*thinking/);
});

test('a key in a description is hidden before the row is cut', () => {
  const key = `sk-${'7'.repeat(40)}`;
  expect(draw([agent('1', 'queued', key)], 24, (text) => text.replace(key, '[key]'))[0]).toMatch(/Explore: \[key\] /);
});

// This form of script(1), which supplies the pseudo-terminal, is Linux's.
test.runIf(process.platform === 'linux')('on a terminal: a live tree, a question, and Ctrl-C', async () => {
  const replies = {
    root: { calls: fan(2) },
    'child 0': { calls: [['Write', { file_path: 'made', content: 'hello' }]] },
  };
  const server = await serverFor(({ task, turn }) => (turn > 0 ? 'Wrote it.' : (replies[task] ?? SILENCE)));
  const cwd = folderWith();
  const env = {
    PATH: process.env.PATH,
    HOME: cwd,
    TERM: 'xterm',
    NO_COLOR: '1',
    NODE: process.execPath,
    TROUPE,
    ...server.env,
  };
  const command = 'stty cols 80 rows 24; exec "$NODE" "$TROUPE" run root --model openai-compatible/m';
  const terminal = execa('script', ['-qec', command, '/dev/null'], { cwd, env, extendEnv: false, reject: false });
  onTestFinished(() => void terminal.kill());
  let screen = '';
  terminal.stdout.on('data', (chunk) => {
    screen += chunk;
  });
  const shows = (pattern) => expect.poll(() => screen, { timeout: 30_000 }).toMatch(pattern);

  // Typed before any question, so it must not be taken for the answer.
  terminal.stdin.write('n\n');
  await shows(/Agent 1\.1 \(main › general-purpose\) wants to use Write.*content: hello.*Allow it\?/s);
  terminal.stdin.write('y\n');
  await shows(/1\.1 general-purpose +completed +2 turns/);
  terminal.stdin.write('\u0003');
  expect((await terminal).exitCode).toBe(130);
  expect(screen).toContain('Wrote it.');
  expect(existsSync(join(cwd, 'made'))).toBe(true);
});
