import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { delegate, script } from '../support/scenario.ts';
import { converse, ctrl, DOWN, ENTER, ESC, TAB, UP } from './pty.ts';

const CRITIC = { '.troupe/agents/critic.md': '---\ndescription: Looks closely.\n---\nBe blunt.\n' };
const DRAFT = { name: 'poet', description: 'Writes verse.', tools: ['Read'], prompt: 'Rhyme.' };
const fileOf = (folder, name) => join(folder, '.troupe/agents', `${name}.md`);

async function openAgents(options, respond = () => 'unused') {
  const { user } = await converse(respond, options);
  await user.press(`/agents${ENTER}`, '[project');
  return user;
}

test('the wizard checks the name, goes back a step, and writes only at the end', async () => {
  const user = await openAgents();
  await user.press(DOWN + ENTER, 'step 1 of 7: location');
  await user.press(DOWN + ENTER, ': name');
  await user.press(`explore${ENTER}`, 'There is a built-in agent');
  await user.press(`${ctrl('u')}a b${ENTER}`, 'is no name');
  await user.press(`${ctrl('u')}tester${ENTER}`, ': system prompt');
  await user.press(ESC, '> tester');
  await user.press(`${ENTER}Test it.${ENTER}After a change.${ENTER}`, 'Go on with 3 tools');
  await user.press(`${DOWN.repeat(3)} `, '[x] Run commands');
  await user.press(UP.repeat(3) + ENTER, '❯ Inherit');
  await user.press(ENTER, /Tools +Read, Glob, Grep, Bash/);
  expect(existsSync(fileOf(user.home, 'tester'))).toBe(false);
  await user.press(ENTER, /user 1[\s\S]*Created/);
  expect(readFileSync(fileOf(user.home, 'tester'), 'utf8')).toMatch(/After a change\.[\s\S]*Bash[\s\S]*Test it\./);
});

test('a model writes an agent from a description', async () => {
  const user = await openAgents({}, () => JSON.stringify(DRAFT));
  await user.press(ENTER, 'Say what it should do');
  await user.press(`poems${ENTER}`, /Name +poet[\s\S]*Rhyme\./);
  await user.press(ENTER, 'Created .troupe/agents/poet.md');
});

test('asking in plain words creates an agent after approval, and it can be used at once', async () => {
  const { user, server } = await converse(script({ go: [[['CreateAgent', DRAFT]], [delegate('ode', 'poet')]] }));
  await user.press(`go${ENTER}`, /wants to use CreateAgent[\s\S]*prompt: Rhyme\.[\s\S]*Enter choose/);
  expect(existsSync(fileOf(user.cwd, 'poet'))).toBe(false);
  await user.press(ENTER, /1\.1 poet.* completed/);
  expect(server.requests[2].system).toContain('Rhyme.');
});

test('an agent can be edited, disabled, enabled, duplicated, exported, deleted and imported', async () => {
  const user = await openAgents({ files: CRITIC });
  const act = async (index, wanted) => {
    await user.press(ENTER, '❯ View');
    await user.press(DOWN.repeat(index) + ENTER, wanted);
  };
  await user.press(UP, '❯ critic');
  await act(2, 'Ctrl-S save');
  await user.press(`${DOWN.repeat(4)}Be fair.${ctrl('s')}`, 'Saved');
  await act(3, /critic +\(disabled\)/);
  await act(2, 'critic is enabled');
  await act(4, '> critic-copy');
  await user.press(ENTER, '❯ This project');
  await user.press(DOWN + ENTER, 'user 1');
  await act(5, '> critic.md');
  await user.press(ENTER, 'Created critic.md');
  await act(6, '❯ Keep it');
  await user.press(DOWN + ENTER, /project 0[\s\S]*❯ \+ Import/);
  await user.press(ENTER, 'Import an agent');
  await user.press(`critic.md${ENTER}`, 'project 1');
  expect(readFileSync(fileOf(user.cwd, 'critic'), 'utf8')).toContain('Be blunt.\nBe fair.');
});

test('running an agent sends its task as @name, and a disabled one cannot be run', async () => {
  const { user, server } = await converse(() => 'briefed', { files: CRITIC });
  await user.press(`/agents${ENTER}${UP}${ENTER}`, '❯ View');
  await user.press(DOWN + ENTER, 'Run critic');
  await user.press(ESC, '❯ critic');
  await user.press(`${ENTER}${DOWN}${ENTER}check it${ENTER}`, /> @critic check it\n\n {2}briefed[\s\S]*Ask anything/);
  expect(server.requests.map(({ task }) => task)).toEqual([expect.stringMatching(/subagent "critic"[\s\S]*check it/)]);
  await user.press(UP, /─\n> @critic check it/);
  await user.press(`${ctrl('u')}/agents disable critic${ENTER}`, 'critic is disabled');
  await user.press(`/agents${ENTER}${UP}${ENTER}`, /❯ View\n {2}Edit\n {2}Enable/);
});

test("the user's editor gets the terminal, and gives it back", async () => {
  const EDITOR = `sh -c 'echo editing; read line; echo "$line" >> "$0"'`;
  const user = await openAgents({ files: CRITIC, env: { EDITOR } });
  await user.press(UP + ENTER, '❯ View');
  await user.press(DOWN + DOWN + ENTER, 'editing');
  await user.press(`Be kind.${ENTER}`, 'Saved');
  expect(readFileSync(fileOf(user.cwd, 'critic'), 'utf8')).toContain('Be kind.');
  await user.press(TAB, '[user 0]');
});

test('reloading shows a broken file with its line', async () => {
  const user = await openAgents({ files: CRITIC });
  writeFileSync(fileOf(user.cwd, 'critic'), '---\ndescription: x\n');
  await user.press('r', 'with 1 problem');
  await user.press(TAB.repeat(3), /critic\.md:\d+: error/);
});

test('the built-in editor asks before it discards changes, or overwrites those of another program', async () => {
  const user = await openAgents({ files: CRITIC });
  const path = fileOf(user.cwd, 'critic');
  await user.press(UP + ENTER, '❯ View');
  await user.press(`${DOWN}${DOWN}${ENTER}${DOWN.repeat(4)}Be fair.`, 'Be fair.');
  await user.press(ESC, '❯ Go on editing');
  writeFileSync(path, 'theirs');
  await user.press(ENTER + ctrl('s'), /Be fair\.[\s\S]*changed on disk/);
  expect(readFileSync(path, 'utf8')).toBe('theirs');
  await user.press(ctrl('s'), 'Saved');
  expect(readFileSync(path, 'utf8')).toContain('Be fair.');
});

test('a wish outlives a failed call, and a draft outlives a failed save', async () => {
  const user = await openAgents({}, ({ attempt }) => (attempt === 1 ? { status: 401 } : JSON.stringify(DRAFT)));
  await user.press(ENTER, 'Say what it should do');
  await user.press(`poems${ENTER}`, /401[\s\S]*> poems/);
  await user.press(ENTER, '❯ Save');
  writeFileSync(join(user.cwd, '.troupe'), 'a file in the way');
  await user.press(ENTER, /cannot be saved[\s\S]*Rhyme\.[\s\S]*❯ Change it/);
  await user.press(ENTER, 'step 1 of 7');
  await user.press(ESC, '❯ Change it');
  await user.press(ENTER, 'step 1 of 7');
  await user.press(ENTER.repeat(6), 'step 7 of 7');
  await user.press(ENTER, /Not saved[\s\S]*Rhyme\./);
  rmSync(join(user.cwd, '.troupe'));
  await user.press(ENTER, 'Created .troupe/agents/poet.md');
});

test('/agents create NAME opens the wizard, which keeps what was typed in a step that is left', async () => {
  const { user } = await converse(() => 'unused');
  await user.press(`/agents create tester${ENTER}`, 'step 1 of 7');
  await user.press(ENTER, '> tester');
  await user.press(`${ENTER}Half a prompt`, '> Half a prompt');
  await user.press(ESC, '> tester');
  await user.press(ENTER, '> Half a prompt');
});

test('a path may be quoted or escaped, and may start at home', async () => {
  const { user } = await converse(() => 'unused', { files: CRITIC });
  await user.press(`/agents export critic ~/my\\ critic.md${ENTER}`, 'Created');
  await user.press(`/agents import "${user.home}/my critic.md" second${ENTER}`, 'second.md');
  expect(readFileSync(fileOf(user.cwd, 'second'), 'utf8')).toContain('Be blunt.');
});
