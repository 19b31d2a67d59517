import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { expect, test, vi } from 'vitest';
import { repositoryWith } from '../support/repository.ts';
import {
  BUSYWORK,
  bash,
  delegate,
  fan,
  folderWith,
  meeting,
  read,
  SILENCE,
  script,
  write,
} from '../support/scenario.ts';
import { acpSession, choose, editorOn, KEY, setting } from './support.ts';

const soon = (check) => vi.waitFor(check, { timeout: 20_000 });
const edit = ['Edit', { file_path: 'a.txt', old_string: 'one', new_string: 'two' }];
const WITH_SUBAGENTS = { capabilities: { subagents: {} } };

test('text streams, and a later prompt has the earlier ones', async () => {
  const { say, said, seen, server, greeting } = await acpSession(
    ({ turn }) => (turn === 0 ? { text: ['Hel', 'lo'], gapMs: 120 } : ' again'),
    { flags: ['--context-window', '100000'] },
  );
  expect(greeting).toMatchObject({ protocolVersion: 1, agentInfo: { name: 'troupe' } });
  expect(await say('Hi')).toEqual({ stopReason: 'end_turn' });
  expect([said(), seen('agent_message_chunk')[0].content.text]).toEqual(['Hello', 'Hel']);
  await say('Once more');
  expect(said()).toBe('Hello again');
  expect(server.requests[1].raw).toMatch(/Hi.*Hello.*Once more/);
  expect(seen('usage_update').at(-1)).toMatchObject({ size: 100_000 });
  expect(seen('available_commands_update')[0].availableCommands.map(({ name }) => name)).toContain('Explore');
});

test('mentions and attached files join the task; an image is refused', async () => {
  const { say, server, cwd } = await acpSession(() => 'ok');
  const uri = pathToFileURL(join(cwd, 'my file.txt')).href;
  await say([
    { type: 'text', text: 'Compare' },
    { type: 'resource_link', name: 'f', uri: `${uri}#L2` },
    { type: 'text', text: ' with ' },
    { type: 'resource', resource: { uri: 'untitled:1', text: 'unsaved' } },
  ]);
  expect(server.requests[0].task).toBe(
    `Compare ${cwd}/my file.txt#L2 with untitled:1\n\n<attached from="untitled:1">\nunsaved\n</attached>`,
  );
  await expect(say([{ type: 'image', mimeType: 'image/png', data: '' }])).rejects.toThrow('only text');
});

test('calls have kinds, places, diffs and results, and a task list is a plan', async () => {
  const todos = [{ content: 'Edit', status: 'in_progress' }];
  const turns = [
    [['TodoWrite', { todos }]],
    [read('a.txt')],
    [edit],
    [write('a.txt', 'three')],
    [write('new.txt')],
    [['Read', { file_path: 7 }]],
  ];
  const { say, calls, seen, cwd } = await acpSession(script({ root: turns }), {
    files: { 'a.txt': 'one ```' },
    permit: () => choose('once'),
  });
  await say('root');
  const path = join(cwd, 'a.txt');
  expect(calls()).toMatchObject([
    { kind: 'think', status: 'completed' },
    {
      kind: 'read',
      title: 'Read a.txt',
      locations: [{ path }],
      content: [{ content: { text: expect.stringMatching(/^````\n.*one/) } }],
    },
    { kind: 'edit', status: 'completed', content: [{ type: 'diff', path, oldText: 'one', newText: 'two' }] },
    { content: [{ type: 'diff', path, oldText: 'two ```', newText: 'three' }] },
    { content: [{ type: 'diff', oldText: null, newText: 'x' }] },
    { status: 'failed', locations: [] },
  ]);
  expect(seen('plan')).toMatchObject([{ entries: todos }]);
});

test('a permission request names who asks, and "always" lasts for the session', async () => {
  const answers = [choose('reject'), { outcome: { outcome: 'cancelled' } }, choose('made-up'), choose('always')];
  const child = [[bash('touch a')], [bash('touch b')], [bash('touch c')], [write('d')]];
  const { say, questions, calls, cwd } = await acpSession(
    script({ root: [[delegate('child')], 'first', [write('e')]], child }),
    { permit: () => answers.shift() },
  );
  await say('root');
  await say('next');
  expect(['a', 'b', 'c', 'd', 'e'].filter((name) => existsSync(join(cwd, name)))).toEqual(['d', 'e']);
  expect(questions).toHaveLength(4);
  const { toolCall } = questions[0];
  expect(toolCall).toMatchObject({ title: '[1.1 general-purpose] Bash touch a', toolCallId: calls()[1].toolCallId });
  expect(toolCall.content[0].content.text).toContain('Agent 1.1 (main › general-purpose) wants to use Bash');
});

test('cancelling ends the turn and its open calls, withdraws questions, and the session goes on', async () => {
  const withdrawn = meeting();
  const permit = ({ signal }) => {
    signal.addEventListener('abort', withdrawn.arrive);
    return withdrawn.met.then(() => choose('once'));
  };
  const { say, cancel, questions, calls, said, seen, cwd } = await acpSession(
    script({ root: [[delegate('quick'), delegate('slow')], 'Back'], quick: ['Paid for'], slow: [[bash('touch a')]] }),
    { permit },
  );
  const turn = say('root');
  await soon(() => expect([questions.length, seen('tool_call_update').length]).toEqual([1, 1]));
  await expect(say('meanwhile')).rejects.toThrow('still running');
  await cancel();
  expect(await turn).toEqual({ stopReason: 'cancelled' });
  await withdrawn.met;
  expect(calls().map(({ status }) => status)).toEqual(['completed', 'failed', 'failed']);
  expect(said()).toContain('Paid for');
  expect(await say('Go on')).toEqual({ stopReason: 'end_turn' });
  expect(existsSync(join(cwd, 'a'))).toBe(false);
});

test.each([
  ['max_turn_requests', ['--max-turns', '1'], { calls: [BUSYWORK] }, 'turn limit'],
  ['max_tokens', ['--max-tokens', '10'], 'x', 'token limit'],
  ['refusal', [], { text: 'No', stop: 'refusal' }, 'No'],
])('the stop reason %s', async (stopReason, flags, reply, words) => {
  const { say, said } = await acpSession(() => reply, { flags });
  expect([await say('x'), said()]).toEqual([{ stopReason }, expect.stringContaining(words)]);
});

test.each([
  ['auth', [], { status: 401, error: { message: `Bad key ${KEY}` } }, 'Bad key [key]'],
  ['time', ['--timeout', '200ms'], SILENCE, 'time limit'],
])('an ending with no stop reason is an error: %s', async (reason, flags, reply, words) => {
  const { say } = await acpSession(() => reply, { flags });
  await expect(say('x')).rejects.toMatchObject({ message: expect.stringContaining(words), data: { reason } });
});

test('a reply that broke off is marked as void', async () => {
  const broken = { text: ['a', 'b', 'c', 'd', 'e', 'f'], fault: 'stall' };
  const { say, said, seen } = await acpSession(({ attempt }) => (attempt === 1 ? broken : 'Whole'), {
    flags: ['--idle-timeout', '1s'],
    capabilities: { session: { notices: {} } },
  });
  await say('x');
  expect(said()).toMatch(/^a\w*\n\n\[This reply broke off, and starts again.\]\n\nWhole$/);
  expect(seen('notice')[0].title).toContain('Trying again');
});

test('no key reaches the editor, not even part of one where a title or a result is cut', async () => {
  const files = { 'k.txt': KEY, 'long.txt': `${'x'.repeat(484)}${KEY}${'y'.repeat(1000)}` };
  const reply = {
    text: [KEY.slice(0, 9), KEY.slice(9)],
    gapMs: 80,
    calls: [read('k.txt'), read('long.txt'), bash(`echo ${'z'.repeat(97)} ${KEY}`)],
  };
  const { say, lines } = await acpSession(script({ root: [reply] }), { files });
  await say('root');
  expect(lines().join()).toContain('[key]');
  expect(lines().join()).not.toContain(KEY.slice(0, 7));
});

test('modes apply to the next prompt, and a stricter one stops the turn', async () => {
  const { say, setMode, modes, server, cwd, questions } = await acpSession(script({ root: [[write('a')], SILENCE] }));
  expect([modes.currentModeId, modes.availableModes.at(-1).id]).toEqual(['default', 'acceptEdits']);
  await expect(setMode('bypassPermissions')).rejects.toThrow('not on offer');
  await setMode('acceptEdits');
  const turn = say('root');
  await soon(() => expect(server.requests).toHaveLength(2));
  await setMode('plan');
  expect([await turn, existsSync(join(cwd, 'a')), questions]).toEqual([{ stopReason: 'cancelled' }, true, []]);
});

test.each([
  ['plan', ['plan']],
  ['dontAsk', ['dontAsk']],
  ['default', ['plan', 'dontAsk', 'default']],
])('--permission-mode %s is the loosest on offer', async (mode, offered) => {
  const { modes } = await acpSession(() => 'x', { flags: ['--permission-mode', mode] });
  expect(modes.availableModes.map(({ id }) => id)).toEqual(offered);
});

test('sessions run side by side, each in its folder and with its MCP servers', async () => {
  const { arrive } = meeting(2);
  const first = () => arrive().then(() => [read('a.txt'), ['mcp__extra__name', {}]]);
  const editor = await editorOn(await setting(script({ root: [first] }), { files: { 'a.txt': 'here' } }), {
    permit: () => choose('once'),
  });
  const args = [fileURLToPath(new URL('../fixtures/mcp-server.js', import.meta.url))];
  const mcpServers = [{ name: 'extra', command: process.execPath, args, env: [] }];
  const sessions = [await editor.open(), await editor.open({ cwd: folderWith({ 'a.txt': 'there' }), mcpServers })];
  await Promise.all(sessions.map(({ say }) => say('root')));
  const [here, there] = sessions.map(({ sessionId }) => editor.calls(sessionId));
  expect([here[0].content[0].content.text, here[1].status]).toEqual([expect.stringContaining('\there'), 'failed']);
  expect([there[0].content[0].content.text, there[1].status]).toEqual([expect.stringContaining('there'), 'completed']);
});

test('wrong requests are refused in words', async () => {
  const { open, agent, say, sessionId } = await acpSession(() => 'x');
  await expect(open({ cwd: 'relative' })).rejects.toThrow('absolute path');
  await expect(say(' ')).rejects.toMatchObject({ data: { code: 'INVALID_TASK' } });
  await expect(open({ sessionId: 'last' }, 'session/load')).rejects.toMatchObject({ code: -32002 });
  await say('x');
  await expect(open({ sessionId, cwd: folderWith() }, 'session/load')).rejects.toThrow('Open it there');
  await agent.request('session/close', { sessionId });
  await expect(say('x')).rejects.toMatchObject({ code: -32002 });
  const keyless = await editorOn({ cwd: folderWith(), env: { HOME: folderWith(), TROUPE_MODEL: 'anthropic/m' } });
  await expect(keyless.open()).rejects.toThrow('ANTHROPIC_API_KEY');
});

test('a new process lists a session, replays it and goes on, without its old allowances', async () => {
  const respond = script({ root: [[read('a.txt')], 'First', 'Second', [bash('touch b')], 'Third'] });
  const scene = await setting(respond, { files: { 'a.txt': 'one' } });
  const before = await editorOn(scene, {
    flags: ['--allowed-tools', 'Bash', '--permission-mode', 'bypassPermissions'],
  });
  const { sessionId, say } = await before.open();
  await say('root');
  await say('And then?');
  before.child.kill('SIGKILL');
  await before.exited;

  const editor = await editorOn(scene);
  const { sessions } = await editor.agent.request('session/list', { cwd: scene.cwd });
  expect(sessions).toMatchObject([{ sessionId, title: 'root' }]);
  const loaded = await editor.open({ sessionId }, 'session/load');
  expect(editor.updates.slice(0, 5)).toMatchObject([
    { sessionUpdate: 'user_message_chunk', content: { text: 'root' } },
    { sessionUpdate: 'tool_call', title: 'Read a.txt', status: 'completed' },
    { sessionUpdate: 'agent_message_chunk', content: { text: 'First' } },
    { sessionUpdate: 'user_message_chunk', content: { text: 'And then?' } },
    { sessionUpdate: 'agent_message_chunk', content: { text: 'Second' } },
  ]);
  await loaded.say('More');
  expect([editor.said(), editor.questions.length]).toEqual(['FirstSecondThird', 1]);
  await editor.open({ sessionId }, 'session/resume');
  expect(editor.seen('user_message_chunk')).toHaveLength(2);
});

test('a client that knows subagents gets each as a session, announced before it speaks', async () => {
  const respond = script({
    root: [[delegate('child'), delegate('bad')], 'Top'],
    child: [[delegate('grandchild')], 'Middle'],
    grandchild: [[write('a')], 'Bottom'],
    bad: [{ status: 400 }],
  });
  const { say, said, seen, updates, questions, sessionId } = await acpSession(respond, WITH_SUBAGENTS);
  await say('root');
  const [child, bad, grandchild] = ['1.1', '1.2', '1.1.1'].map((id) => `${sessionId}/${id}`);
  expect([sessionId, child, grandchild].map((id) => said(id))).toEqual(['Top', 'Middle', 'Bottom']);
  const known = new Set([sessionId]);
  for (const update of updates) {
    expect(known).toContain(update.on);
    known.add(update.sessionId);
  }
  expect(questions[0].sessionId).toBe(grandchild);
  expect(seen('subagent_update', child).map(({ state }) => state.stopReason ?? state.state)).toEqual([
    'running',
    'requires_action',
    'running',
    'end_turn',
  ]);
  expect(seen('subagent_update').findLast((each) => each.sessionId === bad).state.stopReason).toBe('error');
});

test('one subagent can be cancelled, and the turn goes on', async () => {
  const { say, seen, agent, server, sessionId } = await acpSession(
    script({ root: [fan(1)], 'child 0': [SILENCE] }),
    WITH_SUBAGENTS,
  );
  const turn = say('root');
  await soon(() => expect(server.requests).toHaveLength(2));
  await agent.notify('session/cancel', { sessionId: `${sessionId}/1.1` });
  expect(await turn).toEqual({ stopReason: 'end_turn' });
  expect(seen('subagent_update').at(-1).state).toEqual({ state: 'idle', stopReason: 'cancelled' });
});

test("any other client sees subagents' calls under their names, and where a worktree puts them", async () => {
  const isolated = ['Agent', { prompt: 'child', isolation: 'worktree' }];
  const { say, said, seen, calls, cwd } = await acpSession(
    script({ root: [[isolated], 'Top'], child: [[write('b')], 'Below'] }),
    {
      cwd: repositoryWith({ a: 'a' }),
      flags: ['--permission-mode', 'acceptEdits'],
    },
  );
  await say('root');
  expect([said(), seen('subagent_update')]).toEqual(['Top', []]);
  const { title, locations } = calls()[1];
  expect([title, readFileSync(locations[0].path, 'utf8')]).toEqual(['[1.1 general-purpose] Write b', 'x']);
  expect(locations[0].path).not.toBe(join(cwd, 'b'));
});
