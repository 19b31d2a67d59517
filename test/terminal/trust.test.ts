import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { troupe } from '../support/command.ts';
import { folderWith, SILENCE, serverFor } from '../support/scenario.ts';
import { converse, ENTER, eventually, launch, READY, UP } from './pty.ts';

const SETTINGS = '.troupe/settings.json';
const hooks = { PreToolUse: [{ hooks: [{ type: 'command', command: 'echo ran >> hook.log' }] }] };
const projectWith = (settings) => ({ [SETTINGS]: JSON.stringify(settings), 'hook.log': '', 'a.txt': 'body' });
const hookRuns = (user) => readFileSync(join(user.cwd, 'hook.log'), 'utf8').split('\n').length - 1;
const LOOK = { calls: [['Read', { file_path: 'a.txt' }]] };
const looking = ({ results, turn }) => (results.length > 0 ? `looked ${(turn + 1) / 2}: ${results}` : LOOK);
const look = (user, count) => user.press(`look${ENTER}`, new RegExp(`looked ${count}[\\s\\S]*${READY}`));

async function answerTrust(user, isTrusted, wanted) {
  await user.press(`/trust${ENTER}`, '❯ Go on without');
  await user.press((isTrusted ? UP : '') + ENTER, wanted);
}

test("/trust ends and restores the project's hooks and mode at once, even after --trust, and keeps the conversation", async () => {
  const { user } = await converse(looking, { files: projectWith({ hooks, permissionMode: 'acceptEdits' }) });
  await look(user, 1);
  expect(hookRuns(user)).toBe(1);
  await answerTrust(user, false, /Held back[\s\S]*─\nopenai-compatible/);
  await look(user, 2);
  expect(hookRuns(user)).toBe(1);
  await answerTrust(user, true, /─\nacceptEdits/);
  await look(user, 3);
  expect(hookRuns(user)).toBe(2);
});

test('taking trust back interrupts the turn', async () => {
  const { user, server } = await converse(() => SILENCE, { files: projectWith({ hooks }) });
  user.type(`go${ENTER}`);
  await eventually(() => expect(server.requests).toHaveLength(1));
  await answerTrust(user, false, /Interrupted[\s\S]*Held back[\s\S]*Ask anything/);
});

test("taking trust back leaves the project's model for the user's", async () => {
  const server = await serverFor(({ model }) => `I am ${model}`);
  const user = launch(['--trust'], {
    cwd: folderWith(projectWith({ model: 'openai-compatible/theirs' })),
    home: folderWith({ [SETTINGS]: '{ "model": "openai-compatible/mine" }' }),
    env: server.env,
  });
  await user.sees(READY);
  await user.press(`who${ENTER}`, /I am theirs[\s\S]*Ask anything/);
  await answerTrust(user, false, 'The model is');
  await user.press(`who${ENTER}`, 'I am mine');
});

test('trust that is revoked elsewhere, and a rule that is added, count from the next turn', async () => {
  const server = await serverFor(looking);
  const [cwd, home] = [folderWith(projectWith({ hooks })), folderWith()];
  await troupe(['trust'], { cwd, env: { HOME: home } });
  const user = launch(['--model', 'openai-compatible/m'], { cwd, home, env: server.env });
  await user.sees(READY);
  await look(user, 1);
  await troupe(['trust', '--revoke'], { cwd, env: { HOME: home } });
  await look(user, 2);
  expect(hookRuns(user)).toBe(1);
  writeFileSync(join(home, SETTINGS), '{ "permissions": { "deny": ["Read(a.txt)"] } }');
  await look(user, 3);
  expect(server.requests.at(-1).results[0]).toMatch(/^Error/);
});
