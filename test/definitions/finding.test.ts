import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openAgents } from '../../src/index.ts';
import { BUSYWORK, bare, delegate, folderWith, play, stage, write } from '../support/scenario.ts';
import { agentFile, agentsIn, delegateIn, projectWith } from './project.ts';

const plan = (body) => agentFile('', { name: 'Plan', body });
const ranking = (store, name) =>
  store
    .list()
    .filter((agent) => agent.name === name)
    .map(({ source, shadowed }) => (shadowed ? source : `*${source}`));

function everySource(options) {
  const elsewhere = folderWith({ 'plugin/agents/x.md': plan(), 'extra/x.md': plan() });
  return projectWith(
    { '.claude/agents/x.md': plan(), 'one.md': plan() },
    {
      home: { '.qoder-cn/agents/x.md': plan() },
      trust: true,
      pluginDirs: [`${elsewhere}/plugin`],
      agentDirs: [`${elsewhere}/extra`],
      ...options,
    },
  );
}

test('the strongest source wins, and the losers are listed as shadowed', () => {
  const project = everySource({ agentFiles: ['one.md'], managedDir: folderWith({ 'x.md': plan() }) });
  expect(ranking(openAgents(project), 'Plan')).toEqual([
    '*managed',
    'flag',
    'project',
    'extra',
    'user',
    'plugin',
    'built-in',
  ]);
});

test('sourceOrder reorders the sources that it names', () => {
  const store = openAgents(everySource({ sourceOrder: ['project', 'plugin'] }));
  expect(ranking(store, 'Plan')).toEqual(['*plugin', 'extra', 'user', 'project', 'built-in']);
});

test('project folders count from the working directory up to the repository root, nearest first', () => {
  const outer = folderWith({
    '.claude/agents/x.md': agentFile('', { name: 'outside' }),
    'repo/.git': '',
    'repo/.troupe/agents/x.md': agentFile('', { body: 'far' }),
    'repo/.troupe/agents/y.md': agentFile('', { name: 'top' }),
    'repo/pkg/.claude/agents/x.md': agentFile('', { body: 'claude' }),
    'repo/pkg/.cursor/agents/x.md': agentFile('', { body: 'cursor' }),
    'repo/pkg/src/keep': '',
  });
  const store = openAgents({ ...projectWith({}), cwd: `${outer}/repo/pkg/src` });
  expect(
    store
      .list()
      .filter(({ path }) => path)
      .map(({ name }) => name),
  ).toEqual(['a', 'a', 'a', 'top']);
  expect(store.show('a').prompt).toBe('cursor');
});

test("each product's variable moves its user folder", () => {
  const env = {
    KIMI_CODE_HOME: folderWith({ 'agents/x.md': agentFile() }),
    TROUPE_HOME: folderWith({ 'agents/x.md': agentFile('', { name: 'b' }) }),
  };
  const store = agentsIn({}, { env, home: { '.gemini/config/agents/c/agent.md': '---\ndescription: d\n---\nx' } });
  expect(
    store
      .list()
      .filter(({ source }) => source === 'user')
      .map(({ name, dialect }) => `${name} ${dialect}`),
  ).toEqual(['b troupe', 'a kimi-code', 'c antigravity']);
});

test('a plugin brings no hooks, servers or looser mode', () => {
  const plugin = folderWith({
    'agents/x.md': agentFile('permissionMode: yolo\nhooks: {Stop: []}\nmcpServers: [x]\nisolation: worktree'),
  });
  expect(agentsIn({}, { pluginDirs: [plugin] }).show('kit:a').fields).toEqual({
    name: 'a',
    description: 'Reviews.',
    isolation: 'worktree',
  });
});

test('the library reads nothing unless it is told to', async () => {
  const { root } = await delegateIn({
    ...projectWith({ '.claude/agents/x.md': agentFile(), 'AGENTS.md': 'House rules.' }),
    discover: false,
  });
  expect(root.raw).not.toMatch(/- a:|House rules/);
});

test('a changed file applies to the next agent, and a running agent hears of a new type in a message', async () => {
  const project = projectWith({ '.claude/agents/a.md': agentFile('', { body: 'Old.' }) });
  const define = (name, body) =>
    writeFileSync(join(project.cwd, `.claude/agents/${name}.md`), agentFile('', { name, body }));
  const turns = [
    () => [delegate('child', 'a')],
    () => define('a', 'New.') ?? define('b', 'Added.') ?? [delegate('child', 'a')],
    () => [delegate('child', 'b')],
    () => rmSync(join(project.cwd, '.claude/agents/b.md')) ?? [delegate('child', 'b')],
    () => [BUSYWORK],
  ];
  const { server } = await play(
    ({ task, turn, system }) =>
      task !== 'root' ? system.split('\n')[0] : turns[turn] ? { calls: turns[turn]() } : 'done',
    project,
  );
  const requests = server.requests.filter(({ task }) => task === 'root');
  expect(requests.slice(1, 5).map(({ results }) => bare(results[0]))).toEqual([
    'Old.',
    'New.',
    'Added.',
    expect.stringContaining('Unknown agent "b"'),
  ]);
  expect(requests[2].body.messages.at(-1)).toEqual({
    role: 'user',
    content: 'New types for the Agent tool:\n- b: Reviews.',
  });
  expect(requests.at(-1).raw.split('New types')).toHaveLength(2);
  expect(requests.at(-1).body.tools).toEqual(requests[0].body.tools);
});

test('with 300 agents the list stays compact, and the model can search it', async () => {
  const files = Array.from({ length: 300 }, (_, index) => [
    `.claude/agents/${index}.md`,
    `---\nname: specialist-number-${index}\ndescription: ${index === 271 ? 'Tunes zeppelins.' : 'Long words. '.repeat(90)}\n---\nx`,
  ]);
  const { root, report, result } = await delegateIn(projectWith(Object.fromEntries(files)), { type: '? zeppelins' });
  expect(root.raw.length).toBeLessThan(14_000);
  expect(root.raw).toMatch(
    /general-purpose, Explore, Plan, code-reviewer, SaveMemory, test-writer, docs-writer, refactor-specialist, specialist-number-0, .*specialist-number-99/,
  );
  expect(report.split('\n')[1]).toBe('- specialist-number-271: Tunes zeppelins.');
  expect(result.agents).toHaveLength(1);
});

test('@name or /name calls an agent directly, only when it is exactly a name; initialPrompt is for the main agent', async () => {
  const project = projectWith({
    '.claude/agents/a.md': agentFile('initialPrompt: Start here.', { body: 'I am a.' }),
    '.agents/agents/b.md': agentFile('mainAgent: false', { name: 'b', body: 'I am b.' }),
  });
  const { engine } = await stage(({ system, task }) => `${system.slice(0, 7)}|${task}`, project);
  const say = async (task, agent) => (await engine.run(task, { agent }).result).text;
  expect([await say('@a look'), await say('/b look'), await say('/a/b.ts is slow'), await say('@ab look')]).toEqual([
    'I am a.|look',
    'I am b.|look',
    'You are|/a/b.ts is slow',
    'You are|@ab look',
  ]);
  expect([await say('look', 'a'), await say('', 'a')]).toEqual(['I am a.|Start here.\n\nlook', 'I am a.|Start here.']);
  expect(() => engine.run('look', { agent: 'b' })).toThrow('cannot be the main agent');
});

test('a subagent can write an agent and start it in one reply', async () => {
  const calls = [write('.troupe/agents/b.md', agentFile('', { name: 'b' })), delegate('grandchild', 'b')];
  const project = projectWith({}, { permissionMode: 'bypassPermissions' });
  const { result } = await delegateIn(project, { type: 'general-purpose', calls });
  expect(result.agents.at(-1)).toMatchObject({ type: 'b', status: 'completed' });
});
