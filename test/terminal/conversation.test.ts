import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { troupe } from '../support/command.ts';
import {
  background,
  bash,
  delegate,
  fan,
  meeting,
  read,
  requestsOf,
  SILENCE,
  script,
  write,
} from '../support/scenario.ts';
import { converse, ctrl, DOWN, ENTER, ESC, eventually, LEFT, paste, READY, TAB, UP } from './pty.ts';

const numbered = ({ turn }) => `answer ${turn + 1}`;
const agentFile = (fields = '') => `---\ndescription: Looks closely.\n${fields}\n---\nYou are the critic.`;
const QUESTION = 'Enter choose';

test('an answer shows while it streams, and Esc interrupts it without losing the conversation', async () => {
  const stall = { text: ['## Plan\n', 'first **half**', ' b', ' c', ' d', ' never'], fault: 'stall' };
  const { user, server } = await converse(({ raw }) => (raw.includes('and then?') ? 'went on' : stall));
  await user.press(`remember 42${ENTER}`, /Plan\n {2}first half/);
  await user.press(ESC, /Interrupted\.[\s\S]*Ask anything/);
  await user.press(`and then?${ENTER}`, 'went on');
  expect(server.requests.at(-1).raw).toContain('remember 42');
});

test('the editor takes wide characters, several lines and a paste, and history outlives the process', async () => {
  const { user, server } = await converse(numbered);
  await user.press(
    `日本👩‍👩‍👧x${LEFT}\x7f語${ctrl('e')}\\${ENTER}two${ctrl('j')}${paste('a\r\nb\x1b[31m\x03')}`,
    /日本語x\n {2}two\n {2}a\n {2}b/,
  );
  expect(server.requests).toEqual([]);
  await user.press(ENTER, 'answer 1');
  expect(server.requests[0].task).toBe('日本語x\ntwo\na\nb');
  const again = await converse(numbered, { home: user.home });
  await again.user.press(`draft${UP}`, '> 日本語x');
  await again.user.press(DOWN, '> draft');
});

test('a message during a turn steers it', async () => {
  const gate = meeting();
  const { user, server } = await converse(script({ go: [() => gate.met.then(() => [read('a')]), 'steered'] }));
  await user.press(`go${ENTER}`, 'Steer the agent');
  await eventually(() => expect(server.requests).toHaveLength(1));
  await user.press(`be brief${ENTER}`, 'Sent.');
  gate.arrive();
  await user.sees('steered');
  expect(server.requests[1].notes.join()).toContain('be brief');
});

test('a subagent can be opened, messaged and stopped', async () => {
  const gate = meeting();
  const { user, server } = await converse(
    script({
      go: [[delegate('look', 'Explore')], 'all over'],
      look: [() => gate.met.then(() => [read('a.txt')]), SILENCE],
    }),
    { files: { 'a.txt': 'file body' } },
  );
  await user.press(`go${ENTER}`, /1 main.*delegating.*\n {4}1\.1 Explore.*thinking/);
  await eventually(() => expect(requestsOf(server, 'look')).toHaveLength(1));
  await user.press(ctrl('t'), 'All agents');
  await user.press(DOWN + ENTER, '> look');
  await user.press('m', 'Message to 1.1');
  await user.press(`hurry${ENTER}`, 'Sent.');
  gate.arrive();
  await user.sees(/1 call[\s\S]*Read a\.txt[\s\S]*file body[\s\S]*hurry/);
  await user.press('x', /1\.1 Explore.*cancelled/);
  await user.press(ESC, 'All agents');
  await user.press(ESC, /all over[\s\S]*Ask anything/);
  await user.press(`${ctrl('t')}${DOWN}mmore${ENTER}`, /^Not sent: .*main agent\.$/m);
});

test('background agents announce themselves, and showOutput shows the text', async () => {
  const { user } = await converse(
    script({
      go: [[background('quiet', 'Explore'), delegate('loud', 'critic')]],
      quiet: ['hidden words'],
      loud: ['shown words'],
    }),
    { files: { '.troupe/agents/critic.md': agentFile('showOutput: true\ncolor: orange') } },
  );
  await user.press(`go${ENTER}`, '2 subagents');
  expect(user.all()).toMatch(/1\.1 Explore.* \(background\) completed/);
  expect(user.all()).toMatch(/1\.2 critic.* completed.*\n {2}shown words/);
  expect(user.all()).not.toContain('hidden words');
  expect(user.raw()).toContain('\x1b[38;5;208m1.2 critic');
});

test('500 agents fit the screen, and leave a short feed', async () => {
  const gate = meeting();
  const { user } = await converse(
    ({ task, turn }) => (task !== 'go' ? gate.met.then(() => 'ok') : turn === 0 ? { calls: fan(500) } : 'merged'),
    { args: ['--max-threads', '2'] },
  );
  await user.press(`go${ENTER}`, '16 at work · 484 queued');
  await user.press(`${ctrl('t')}\x1b[F`, /501 of 501[\s\S]*❯ {3}1\.500 /);
  gate.arrive();
  await user.sees('501 completed');
  await user.press(ESC, '500 subagents');
  expect(user.all().split('\n').length).toBeLessThan(30);
});

test('approvals queue up, name who asks, and show the diff or the command', async () => {
  const first = meeting();
  const { user, server } = await converse(
    script({
      go: [[delegate('edit'), delegate('run')], 'settled'],
      edit: [[read('a.txt')], [write('a.txt', 'one\n2\n')]],
      run: [() => first.met.then(() => [bash('touch made')])],
    }),
    { files: { 'a.txt': 'one\ntwo\n' } },
  );
  await user.press(`go${ENTER}`, /1\.1 main › general-purpose wants to use Write[\s\S]* {2}one\n- two\n\+ 2/);
  first.arrive();
  await user.sees(/Enter choose.*1 more waiting/);
  // Typing puts the question aside, so the Enter that ends a message answers nothing.
  await user.press('yes', 'Waiting for your answer: 2');
  await user.press(ENTER, /Sent\.[\s\S]*Enter choose.*1 more waiting/);
  await user.press(ENTER, /\$ touch made[\s\S]*Enter choose/);
  await user.press(ESC, 'settled');
  expect(readFileSync(join(user.cwd, 'a.txt'), 'utf8')).toBe('one\n2\n');
  expect(requestsOf(server, 'run')[1].results[0]).toMatch(/denied|declined|refused|not allow/i);
});

test('a long command cannot be approved before its end has been shown', async () => {
  const { user, server } = await converse(script({ go: [[bash(`${'true\n'.repeat(20)}touch last`)], 'ran'] }));
  await user.press(`go${ENTER}`, QUESTION);
  await user.press(ENTER, /^ {2}touch last/m);
  expect(server.requests).toHaveLength(1);
  await user.press(ENTER, /^ {2}ran/m);
});

test('no escape sequence from a model, a tool or a file reaches the terminal, and no key either', async () => {
  const evil = '\x1b]0;owned\x07\x1b[2J\x1b[8m\x9b31m\u202e';
  const { user } = await converse(
    script({
      go: [
        { text: `said ${evil}\n`, calls: [bash(`cat evil.txt; touch x # ${evil}`)] },
        [['Agent', { prompt: 'sub', description: evil, subagent_type: 'critic' }]],
        'finished',
      ],
      sub: [[read('evil.txt')], `sub ${evil}`],
    }),
    {
      files: {
        'evil.txt': `sk-test-9876543210 ${evil}`,
        '.troupe/agents/critic.md': `---\ndescription: ${JSON.stringify(evil)}\nshowOutput: true\n---\n${evil}`,
      },
    },
  );
  await user.press(`go${ENTER}`, QUESTION);
  await user.press(ENTER, '1 subagent');
  await user.press(ctrl('t'), 'All agents');
  await user.press(`${DOWN}${ENTER}f`, 'f brief');
  await user.press(ESC, 'All agents');
  await user.press(ESC, READY);
  await user.press('@cri', '❯ @critic');
  await user.press(`${ctrl('u')}/agents${ENTER}`, '[project 1]');
  await user.press(UP + ENTER, 'View');
  await user.press(ENTER, 'project agent');
  expect(user.all()).toContain('said \\u001b]0;owned');
  for (const piece of ['\x1b]', '\x07', '\x1b[2J', '\x1b[8m', '\x9b', '\u202e', 'sk-test-9876543210'])
    expect(user.raw()).not.toContain(piece);
});

test('/name calls an agent directly, and the main agent hears of it; @name goes through the main agent', async () => {
  const { user, server } = await converse(({ system }) => (system.includes('the critic') ? 'two faults' : 'noted'), {
    files: { '.troupe/agents/critic.md': agentFile() },
  });
  await user.press(`/critc x${ENTER}`, 'Did you mean "/critic"?');
  await user.press(`/critic check it${ENTER}`, /two faults[\s\S]*Ask anything/);
  await user.press('@cr', /❯ @critic +Looks closely/);
  await user.press(`${TAB}again, then ask @Plan too${ENTER}`, 'noted');
  expect(server.requests[0].task).toBe('check it');
  expect(server.requests[1].task).toMatch(/subagent "critic"[\s\S]*subagent_type "Plan"[\s\S]*two faults/);
});

test('Shift-Tab changes the mode, and a read-only agent stays read-only in it', async () => {
  const { user, server } = await converse(
    script({ go: [[write('a.txt')], 'written'], look: [[write('b.txt')], 'looked'] }),
    {
      files: { '.troupe/agents/critic.md': agentFile('permissionMode: plan') },
    },
  );
  await user.press('\x1b[Z', 'acceptEdits');
  await user.press(`go${ENTER}`, /written[\s\S]*Ask anything/);
  await user.press(`/critic look${ENTER}`, 'looked');
  expect(requestsOf(server, 'look')[0].tools).not.toContain('Write');
  expect(['a.txt', 'b.txt'].map((name) => existsSync(join(user.cwd, name)))).toEqual([true, false]);
});

test('/help, /swarm, /model, /stats, /new and /resume', async () => {
  const { user, server } = await converse(numbered);
  await user.press(`/help${ENTER}`, 'Shift-Tab');
  await user.press(`/swarm first task${ENTER}`, /answer 1[\s\S]*Ask anything/);
  expect(server.requests[0].task).toContain('AgentSwarm');
  await user.press(`/model nope/x${ENTER}`, 'Unknown model');
  await user.press(`/model openai-compatible/other${ENTER}`, 'The model is');
  await user.press(`second${ENTER}`, /answer 2[\s\S]*Ask anything/);
  expect(server.requests[1].model).toBe('other');
  await user.press(`/stats${ENTER}`, /AGENT +CALLS[\s\S]*main/);
  await user.press(`/new${ENTER}`, 'This is a new conversation.');
  await user.press(`/resume${ENTER}`, /❯ .*first task/);
  await user.press(ENTER, /answer 2[\s\S]*Resumed/);
  await user.press(`third${ENTER}`, 'answer 3');
});

test('@name counts before a comma, in any letter case, and at the start of a message that steers', async () => {
  const gate = meeting();
  const { user, server } = await converse(({ turn }) => (turn === 0 ? gate.met.then(() => 'first') : 'second'));
  user.type(`@explore, look around${ENTER}`);
  await eventually(() => expect(server.requests).toHaveLength(1));
  await user.press(`@Plan the rest${ENTER}`, 'Sent.');
  gate.arrive();
  await user.sees('second');
  expect(server.requests[0].task).toContain('subagent_type "Explore"');
  expect(server.requests[1].notes.join()).toContain('subagent_type "Plan"');
});

test('words that a command does not take, or a run that has no agent to talk to, leave the conversation as it is', async () => {
  const { user, server } = await converse(numbered, { files: { 'a.txt': 'body' } });
  const env = { ...server.env, HOME: user.home };
  await user.press(`first${ENTER}`, /answer 1[\s\S]*Ask anything/);
  await troupe(['map', 'Sum up {item}', '--glob', 'a.txt', '--model', 'openai-compatible/m'], { cwd: user.cwd, env });
  await user.press(`/resume last${ENTER}`, 'no agent to talk to');
  await user.press(`/new feature for logins${ENTER}`, '/new takes no words');
  await user.press(`/Exit codes are wrong${ENTER}`, '/exit takes no words');
  await user.press(`/stats everything${ENTER}`, 'Use /stats');
  await user.press(`second${ENTER}`, 'answer 2');
});
