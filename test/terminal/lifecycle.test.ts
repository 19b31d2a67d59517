import { expect, test } from 'vitest';
import { troupe } from '../support/command.ts';
import { fan, folderWith, SILENCE } from '../support/scenario.ts';
import { converse, ctrl, DOWN, ENTER, eventually, launch, paste, READY, UP } from './pty.ts';

const LOOSE = { '.troupe/settings.json': '{ "permissionMode": "acceptEdits" }' };

test('the first start asks for trust and a model, and the second asks nothing', async () => {
  const user = launch([], { cwd: folderWith(LOOSE) });
  await user.sees(/Do you trust this project\?[\s\S]*acceptEdits[\s\S]*❯ Go on without/);
  await user.press(UP + ENTER, /Which model\?[\s\S]*❯ sim/);
  await user.press(DOWN.repeat(4) + ENTER, '> anthropic/');
  await user.press(`x${ENTER}`, /ANTHROPIC_API_KEY[\s\S]*❯ anthropic/);
  await user.press(UP.repeat(4) + ENTER, READY);
  await user.press(`hello${ENTER}`, 'simulated: no model was called');
  await launch([], user).sees(/Ask anything[\s\S]*acceptEdits · sim/);
});

test('a refusal of trust is remembered too', async () => {
  const user = launch(['--model', 'sim'], { cwd: folderWith(LOOSE) });
  await user.sees('Do you trust');
  await user.press(ENTER, READY);
  await launch(['--model', 'sim'], user).sees(/Held back[\s\S]*Ask anything.*\n─+\nsim/);
});

test.each([
  ['Ctrl-D twice', (user) => user.type(ctrl('d').repeat(2)), 0],
  ['Ctrl-C three times', (user) => user.type(ctrl('c').repeat(3)), 0],
  ['/exit', (user) => user.type(`/exit${ENTER}`), 0],
  ['SIGTERM', (user) => user.order('signal 15'), 130],
])('%s during a turn leaves the terminal clean', async (_, leave, code) => {
  const { user } = await converse(() => SILENCE, { env: { CI: 'true' } });
  await user.press(`go${ENTER}`, 'Esc interrupt');
  leave(user);
  expect(await user.ending()).toEqual({ code, hasItsModes: true });
  expect(user.terminal.modes.bracketedPasteMode).toBe(false);
  expect(user.raw().lastIndexOf('\x1b[?25h')).toBeGreaterThan(user.raw().lastIndexOf('\x1b[?25l'));
  expect(user.screen()).toMatch(/\/resume \w{8}$/);
  expect(user.screen()).not.toContain('──');
});

test('a terminal that closes cancels the turn, which is recorded', async () => {
  const { user } = await converse(() => SILENCE);
  await user.press(`go${ENTER}`, 'Esc interrupt');
  user.order('hang-up');
  await user.ending();
  const { stdout } = await troupe(['runs', '--json'], { env: { HOME: user.home } });
  expect(JSON.parse(stdout).runs).toMatchObject([{ status: 'cancelled' }]);
});

test('resizing leaves one frame, and keeps the feed', async () => {
  const { user } = await converse(() => 'kept');
  await user.press(`go${ENTER}`, /kept[\s\S]*Ask anything/);
  await user.press(`/agents${ENTER}`, '[project 0]');
  for (const [columns, rows] of [
    [50, 24],
    [120, 30],
    [40, 18],
    [80, 24],
  ]) {
    user.resize(columns, rows);
    await user.sees(new RegExp(`^(?:[^─]*\\n)?─{${columns}}\\nAgents[^─]*\\n─{${columns}}\\nTab[^─]*$`));
  }
  expect(user.all()).toMatch(/> go\s+kept[^─]*─{80}[^─]*─{80}[^─]*$/);
});

test('resizing during a turn leaves one frame', async () => {
  const { user } = await converse(({ task }) => (task === 'go' ? { text: 'kept', calls: fan(2) } : SILENCE));
  await user.press(`go${ENTER}`, /1\.2 general-purpose +thinking/);
  for (const columns of [60, 100, 45]) {
    user.terminal.resize(columns, 24);
    // The program hears of it only after it has drawn again, at the old width.
    const drawn = user.raw().length;
    await eventually(() => expect(user.raw().length).toBeGreaterThan(drawn));
    user.order(`resize ${columns} 24`);
    const frame = `(?: +1.*\\n){3}.*Esc inter.*\\n─{${columns}}\\n> +Steer.*\\n─{${columns}}\\n.*$`;
    await eventually(() => expect(user.all()).toMatch(new RegExp(`> go\\s+kept\\n\\n${frame}`)));
  }
});

test('a paste past the limit is refused whole, and one at the limit is taken', async () => {
  const { user, server } = await converse(() => 'Read it.', { env: { NODE_OPTIONS: '--max-old-space-size=512' } });
  await user.press(paste('x'.repeat(1_000_001)), /over 1000000 characters[\s\S]*Ask anything/);
  await user.press(paste('y'.repeat(1_000_000)) + ENTER, 'Read it.');
  expect(server.requests.map(({ task }) => [task[0], task.length])).toEqual([['y', 1_000_000]]);
});

test("what a policy's module logs goes to the feed", async () => {
  const files = { 'loud.mjs': "console.log('Loud'); export default { name: 'loud', rankRun: () => 0 };" };
  const { user } = await converse(() => 'unused', { files, args: ['--policy', './loud.mjs'] });
  expect(user.screen()).toMatch(/^ {2}Loud$/m);
});

test('a wrong flag is refused before the screen is touched', async () => {
  const user = launch(['--max-depth', 'deep']);
  expect(await user.ending()).toEqual({ code: 2, hasItsModes: true });
  expect(user.raw()).toMatch(/^troupe: --max-depth must/);
});

test('without a terminal it prints help', async () => {
  expect((await troupe([])).stdout).toMatch(/^Usage: troupe/);
});
