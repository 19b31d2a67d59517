import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openAgents } from '../../src/index.ts';
import { delegate } from '../support/scenario.ts';
import { agentFile, delegateIn, projectWith } from './project.ts';

const FILES = { 'docs/a.md': 'needle', 'src/a.ts': 'needle', 'src/secret/key': 'needle' };
const attempt = (header, calls, path = '.claude/agents/x.md', options = {}) =>
  delegateIn(
    projectWith({ ...FILES, [path]: agentFile(header) }, { permissionMode: 'bypassPermissions', ...options }),
    { calls },
  );
const denials = (results) => results.map((text) => /denied|not available/.test(text));
const bash = (command) => ['Bash', { command }];
const write = (file_path) => ['Write', { file_path, content: '' }];

test('a command pattern holds even under bypassPermissions, and the model is told of it', async () => {
  const { results, child, cwd } = await attempt('tools: Bash(echo:*)', [
    bash('echo hi'),
    bash('touch x'),
    bash('echo; touch x'),
    bash('echo > x'),
  ]);
  expect(denials(results)).toEqual([false, true, true, true]);
  expect(existsSync(join(cwd, 'x'))).toBe(false);
  expect(child.body.tools[0].description).toContain('use it only for: echo:*');
});

test('a pattern restricts, and approves nothing', async () => {
  const { results } = await attempt('tools: Bash(echo:*)', [bash('echo hi')], undefined, { permissionMode: 'default' });
  expect(results[0]).toContain('nobody to ask');
});

test('a path pattern holds after the path is resolved', async () => {
  const { results } = await attempt(
    'tools: Write(docs/**), Write(*.txt)',
    ['docs/b', 'src/b.txt', 'docs/../src/b', 'b'].map(write),
  );
  expect(denials(results)).toEqual([false, false, true, true]);
});

test('a ban on reading a path also keeps it out of searches', async () => {
  const calls = [
    ['Read', { file_path: 'src/secret/key' }],
    ['Grep', { pattern: 'needle' }],
    ['Grep', { pattern: 'needle', path: 'src/secret/key' }],
  ];
  const { results } = await attempt('disallowedTools: Read(src/secret)', calls);
  expect(results).toEqual([expect.stringContaining('denied'), 'docs/a.md\nsrc/a.ts', 'No matches.']);
});

test('Agent(…) limits the types that are offered and that can be called', async () => {
  const { results, child } = await attempt('tools: Agent(Explore, Plan)', [delegate('x', 'explorer'), delegate('x')]);
  expect(denials(results)).toEqual([false, true]);
  expect(child.body.tools[0].description.match(/^- [\w-]+/gm)).toEqual(['- Explore', '- Plan']);
});

test("in OpenCode's permission the last match wins, and ask asks in any mode", async () => {
  const header =
    'permission:\n  bash:\n    "*": ask\n    "echo *": allow\n    "echo no*": deny\n  external_directory: deny';
  const asked = [];
  const approve = ({ input }) => asked.push(input.command) > 0;
  const calls = [bash('echo yes'), bash('echo no'), bash('pwd'), write('../outside'), write('inside')];
  const { results } = await attempt(header, calls, '.opencode/agents/x.md', { approve });
  expect([denials(results), asked]).toEqual([[false, true, false, true, false], ['pwd']]);
});

test.each(['', 'disallowedTools: Agent', 'disallowedTools: SendMesage', 'subagents: [Explore]', 'readonly: true'])(
  'with %j, the tools that are listed are those that the model gets',
  async (header) => {
    const files = { '.claude/agents/a.md': agentFile(header), '.claude/skills/one/SKILL.md': 'A skill.' };
    const project = projectWith(files, { webSearch: { service: 'brave' }, env: { BRAVE_API_KEY: 'key-0123456789' } });
    const { child } = await delegateIn(project);
    const listed = openAgents(project)
      .show('a')
      .tools.map((tool) => tool.replace(/\(.*/, ''));
    expect(new Set(listed)).toEqual(new Set(child.tools));
    expect(listed.includes('SendMessage')).toBe(!header.startsWith('disallowedTools'));
  },
);

test.each(['AgentSwarm', 'AgentOutput', 'SendMessage', 'AskUserQuestion', 'kill_shell'])(
  'a ban on %s is understood outside a run too',
  async (tool) => {
    const store = openAgents(projectWith({}, { disallowedTools: [tool] }));
    expect(store.offered().map(({ name }) => name)).toContain('Explore');
    expect((await store.readingRule())('/any')).toBe(true);
  },
);
