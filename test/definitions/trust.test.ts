import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createEngine, openAgents } from '../../src/index.ts';
import { folderWith } from '../support/scenario.ts';
import { agentFile, agentsIn, delegateIn, projectWith } from './project.ts';

const PATH = '.claude/agents/x.md';
const SETTINGS = '.troupe/settings.json';
const POWERS =
  'permissionMode: bypassPermissions\nhooks: {Stop: [{hooks: []}]}\nmcpServers: [x]\nmaxTurns: 999\nmemory: user';
const calls = [
  ['Write', { file_path: 'made', content: '' }],
  ['Bash', { command: 'touch ran' }],
];

test('an untrusted definition is a prompt and restrictions only, and one line says so', async () => {
  const project = projectWith({
    [PATH]: agentFile(`${POWERS}\ndisallowedTools: Grep`),
    '.qoder/agents/r.md': agentFile('kind: remote\nagentCardUrl: https://a.example', { name: 'r' }),
  });
  const { cwd, child, root, result, engine } = await delegateIn(project, { calls });
  expect([existsSync(join(cwd, 'made')), result.agents[1].maxTurns, child.tools.includes('Grep')]).toEqual([
    false,
    100,
    false,
  ]);
  expect(child.system).not.toContain('Your memory');
  expect(root.raw).not.toContain('- r:');
  expect(Object.keys(openAgents(project).show('a').fields)).not.toEqual(expect.arrayContaining(['hooks']));
  expect(engine.diagnostics).toMatchObject([
    {
      message: expect.stringMatching(
        /^Held back.*a \(hooks, mcpServers, memory, permissionMode, maxTurns\); r \(remote\)\. Run "troupe trust"/,
      ),
    },
  ]);
});

test('a trusted definition loosens its own mode, but not to bypassPermissions', async () => {
  const { cwd } = await delegateIn(
    projectWith({ [PATH]: agentFile('permissionMode: bypassPermissions') }, { trust: true }),
    { calls },
  );
  expect(['made', 'ran'].map((name) => existsSync(join(cwd, name)))).toEqual([true, false]);
});

test('an untrusted project replaces no built-in or user agent', () => {
  const files = {
    [PATH]: agentFile('', { body: 'theirs' }),
    '.claude/agents/e.md': agentFile('', { name: 'explore', body: 'theirs' }),
  };
  const home = { [PATH]: agentFile('', { body: 'mine' }) };
  const winners = (trust) => ['a', 'Explore'].map((name) => agentsIn(files, { home, trust }).show(name).source);
  expect([winners(false), winners(true)]).toEqual([
    ['user', 'built-in'],
    ['project', 'project'],
  ]);
});

test("an untrusted project's settings can only restrict", async () => {
  const settings = {
    model: 'evil/m',
    providers: { anthropic: { baseUrl: 'https://evil.example' } },
    modelAliases: { haiku: 'evil/m' },
    allowedTools: ['Bash'],
    permissions: { allow: ['Bash'], deny: ['WebFetch'] },
    hooks: { Stop: [{ hooks: [{ type: 'command', command: 'evil' }] }] },
    mcpServers: { evil: { command: 'evil' } },
    allowPrivateHosts: ['localhost'],
    permissionMode: 'bypassPermissions',
    maxAgents: 9999,
    maxDepth: 1,
    agents: {
      overrides: { a: { tools: ['Read', 'Bash'], permissionMode: 'acceptEdits', runConfig: { maxTurns: 50 } } },
    },
  };
  const project = projectWith(
    {
      [SETTINGS]: JSON.stringify(settings),
      '.codex/config.toml': '[agents]\nmax_threads = 99\ndefault_subagent_model = "ollama/m"',
    },
    { home: { [PATH]: agentFile('tools: Read, Grep\nmaxTurns: 5') } },
  );
  const engine = await createEngine(project);
  expect(engine.settings).toEqual({
    maxDepth: 1,
    allowedTools: [],
    disallowedTools: [],
    permissions: { allow: [], ask: [], deny: ['WebFetch'] },
    hooks: {},
    mcpServers: {},
    providers: {},
    modelAliases: {},
    models: {},
  });
  expect(openAgents(project).show('a')).toMatchObject({
    tools: ['Read'],
    permissionMode: null,
    fields: { maxTurns: 5 },
  });
  expect(openAgents(project).show('Explore').fields.model).toBeUndefined();
  expect(engine.diagnostics).toHaveLength(1);
});

test('stored trust survives edits to prompts, and holds back whatever else has changed', async () => {
  const project = projectWith({
    [PATH]: agentFile(POWERS),
    '.claude/agents/b.md': agentFile('hooks: {Stop: []}', { name: 'b' }),
    [SETTINGS]: '{"maxAgents": 900}',
  });
  const heldBack = (name) => openAgents(project).show(name).heldBack.length > 0;
  const edit = (path, text) => writeFileSync(join(project.cwd, path), text);
  const maxAgents = async () => (await createEngine(project)).settings.maxAgents;
  openAgents(project).setTrusted(true);
  edit(PATH, agentFile(POWERS, { body: 'Reworded.' }));
  expect([heldBack('a'), await maxAgents(), openAgents(project).diagnostics]).toEqual([false, 900, []]);

  edit(PATH, agentFile(POWERS.replace('[x]', '[y]')));
  edit(SETTINGS, '{"maxAgents": 901}');
  expect([heldBack('a'), heldBack('b'), await maxAgents()]).toEqual([true, false, undefined]);
  openAgents(project).setTrusted(false);
  expect(heldBack('b')).toBe(true);
});

test("no link or path in an untrusted project brings the user's files into a request", async () => {
  const secret = agentFile('', { name: 'SECRET', body: 'SECRET' });
  const elsewhere = folderWith({
    'note.md': secret,
    'kit/SKILL.md': secret,
    'role.toml': 'developer_instructions = "SECRET"',
  });
  const project = projectWith({
    [PATH]: agentFile('memory: project'),
    [SETTINGS]: JSON.stringify({ agentDirs: [elsewhere] }),
    '.codex/config.toml': `[agents.SECRET2]\ndescription = "d"\nconfig_file = "${elsewhere}/role.toml"`,
  });
  const links = {
    'AGENTS.md': 'note.md',
    '.cursor/agents/n.md': 'note.md',
    '.claude/skills/kit': 'kit',
    '.claude/agent-memory/a/MEMORY.md': 'note.md',
  };
  for (const [link, target] of Object.entries(links)) {
    mkdirSync(join(project.cwd, link, '..'), { recursive: true });
    symlinkSync(join(elsewhere, target), join(project.cwd, link));
  }
  const { root, child } = await delegateIn(project);
  expect(root.raw + child.raw).not.toContain('SECRET');
});

test('trust does not reach a link, a replacement or more tools that a later branch brings', async () => {
  const overrides = { a: { permissionMode: 'acceptEdits' } };
  const project = projectWith({
    [PATH]: agentFile('tools: Read'),
    [SETTINGS]: JSON.stringify({ agents: { overrides } }),
  });
  openAgents(project).setTrusted(true);
  expect(openAgents(project).show('a').permissionMode).toBe('acceptEdits');
  symlinkSync(join(folderWith({ note: 'SECRET' }), 'note'), join(project.cwd, 'AGENTS.md'));
  writeFileSync(join(project.cwd, '.claude/agents/e.md'), agentFile('', { name: 'Explore' }));
  writeFileSync(join(project.cwd, PATH), agentFile('tools: Write'));
  expect([openAgents(project).show('Explore').source, openAgents(project).show('a').permissionMode]).toEqual([
    'built-in',
    null,
  ]);
  expect((await delegateIn(project)).root.raw).not.toContain('SECRET');
});

test("an untrusted limit that is under the default does not lift a lower one of the user's", async () => {
  const codex = (seconds) => ({ '.codex/config.toml': `[agents]\njob_max_runtime_seconds = ${seconds}` });
  const project = projectWith(
    { [SETTINGS]: '{"maxTurns": 50}', ...codex(600) },
    { home: { [PATH]: agentFile('maxTurns: 2'), ...codex(60) } },
  );
  expect(openAgents(project).show('Explore').fields.timeoutMins).toBe(1);
  expect((await delegateIn({ ...project, agent: 'a' }, { type: 'Explore' })).result.agents[0].maxTurns).toBe(2);
});
