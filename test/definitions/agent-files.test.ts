import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseAgentFile } from '../../src/definitions/markdown.ts';
import { loadWorkspace } from '../../src/index.ts';
import { delegate, folderWith, play, stage } from '../support/scenario.ts';

const TOOLS = ['Read', 'Grep', 'Bash', 'Agent'];
const file = (header, body = 'Be thorough.') => `---\n${header}\n---\n${body}\n`;
const named = (name, more = '', body = undefined) => file(`name: ${name}\ndescription: Reviews.\n${more}`, body);
const parse = (text) => parseAgentFile(text, 'a.md', 'project', TOOLS);
const foldersOf = (cwd, home = folderWith()) => loadWorkspace({ cwd, env: { HOME: home } }).options.agentFolders;

test.each([
  ['tools: Read, Grep', { tools: ['Read', 'Grep'] }],
  ['Tools:\n  - read\n  - Task', { tools: ['Read', 'Agent'] }],
  ['tools: []', { tools: [] }],
  ['tools: "*"\ndisallowed-tools: Bash', { tools: TOOLS, disallowedTools: ['Bash'] }],
  ['model: inherit\ncolor: red\nhooks: []', { model: undefined, tools: undefined }],
  [
    'max_turns: 3\ntimeoutMins: 2\npermissionMode: accept-edits',
    { maxTurns: 3, timeoutMs: 120_000, permissionMode: 'acceptEdits' },
  ],
])('%j is understood', (fields, expected) => {
  expect(parse(named('a', fields))).toMatchObject({
    definition: { ...expected, prompt: 'Be thorough.' },
    diagnostics: [],
  });
});

test.each([
  ['tools: Read, Gerp', { tools: ['Read'] }, 'Did you mean "Grep"?'],
  ['tools: Read, Bash(git diff, git log)', { tools: ['Read'] }, 'gets no Bash'],
  ['disallowedTools: Bash(rm:*)', { disallowedTools: ['Bash'] }, 'gets no Bash'],
  ['permissionMode: careful', { permissionMode: 'plan' }, 'read-only'],
])('%j is read strictly, with a warning at its line', (fields, definition, message) => {
  const diagnostics = [{ line: 4, severity: 'warning', message: expect.stringContaining(message) }];
  expect(parse(named('a', fields))).toMatchObject({ definition, diagnostics });
});

test.each([
  ['Just notes.', 1, 'No front matter'],
  [file('name: a\ndescription: Use when: always'), 3, 'needs quotes'],
  [file('name: a'), 1, '"description" is required'],
  [named('a', 'maxTurns: many'), 4, '"maxTurns" must be a whole number'],
])('%j is an error at its line', (text, line, message) => {
  const { definition, diagnostics } = parse(text);
  expect(definition).toBeUndefined();
  expect(diagnostics).toMatchObject([{ line, severity: 'error', message: expect.stringContaining(message) }]);
});

test('a file as people save it reaches the model like a clean one', async () => {
  const saved = `\uFEFF\r\n${named('Reviewer', 'tools: Read\nmodel: anthropic/small', 'One.\n---\nTwo.').replaceAll('\n', '\r\n')}`;
  const cwd = folderWith({ '.claude/agents/team/r.MD': saved, '.claude/agents/README.md': 'Notes.' });
  const { server, engine } = await play(
    ({ task, turn }) => (task === 'root' && turn === 0 ? { calls: [delegate('go', 'reviewer')] } : 'done'),
    {
      cwd,
      model: 'anthropic/large',
      agentFolders: foldersOf(cwd),
    },
  );
  expect(engine.diagnostics).toEqual([]);
  expect(server.requests[0].raw).toContain('- Reviewer: Reviews.');
  expect(server.requests[1]).toMatchObject({
    model: 'small',
    tools: ['Read'],
    system: expect.stringMatching(/^One\.\n---\nTwo\.\n/),
  });
});

test('the stronger source wins a name: built-in, user, project, flag', async () => {
  const filesOf = (folder, source, names) =>
    Object.fromEntries(names.map((name) => [`${folder}/${name}.md`, named(name, '', source)]));
  const home = folderWith(filesOf('.troupe/agents', 'user', ['Plan', 'b', 'c', 'd']));
  const cwd = folderWith({
    ...filesOf('.claude/agents', 'claude', ['b', 'c', 'd']),
    ...filesOf('.troupe/agents', 'troupe', ['c', 'd']),
  });
  const { engine } = await stage(({ system }) => system.split('\n')[0], {
    agentFolders: foldersOf(cwd, home),
    agents: { d: { description: 'd', prompt: 'flag' } },
  });
  const results = await Promise.all(['Plan', 'b', 'c', 'd'].map((agent) => engine.run('root', { agent }).result));
  expect(results.map(({ text }) => text)).toEqual(['user', 'claude', 'troupe', 'flag']);
});

test('a broken file stops nothing, unless it is the agent that was asked for', async () => {
  const cwd = folderWith({
    '.troupe/agents/x.md': named('Explore', 'tools: [Read'),
    '.troupe/agents/wide.md': Buffer.from(named('wide'), 'utf16le'),
  });
  const { engine, result } = await play(() => 'done', { agentFolders: foldersOf(cwd) });
  expect(result.status).toBe('completed');
  expect(engine.diagnostics).toMatchObject([
    { message: expect.stringContaining('UTF-16') },
    { path: join(cwd, '.troupe/agents/x.md') },
  ]);
  for (const agent of ['Explore', 'wide']) expect(() => engine.run('root', { agent })).toThrow(/\.md:\d+: /);
});

test("a definition cannot send code to another provider: it gets the parent's model, with a warning", async () => {
  const agents = { a: { description: 'a', model: 'anthropic/other' } };
  const { result, events } = await play(() => 'done', { agents, agent: 'a' });
  expect(result.agents[0].model).toBe('openai-compatible/m');
  expect(events.find(({ type }) => type === 'warning').message).toContain('asks for the model "anthropic/other"');
});
