import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { agentFile, projectWith } from '../definitions/project.ts';
import { troupe } from '../support/command.ts';
import { delegate, serverFor } from '../support/scenario.ts';

const PATH = '.claude/agents/a.md';
function inProject(files, options) {
  const project = projectWith(files, options);
  const run = (line, ...more) => troupe([...line.split(' '), ...more], project);
  return {
    ...project,
    run,
    show: async (name) => JSON.parse((await run(`agents show ${name} --json --trust`)).stdout),
  };
}

test('list groups by source, and --json has the documented shape', async () => {
  const { run, cwd } = inProject({ [PATH]: agentFile('tools: Read, Gerp'), '.codex/agents/a.toml': 'name = "a"' });
  const { stdout, stderr } = await run('agents list');
  expect(stdout).toMatch(/^project\n {2}a +claude-code +Reviews\.\n {2}a +codex +\(shadowed\)\n\nbuilt-in\n/);
  expect(stderr).toBe('1 problem in agent files. See: troupe agents check');
  const { agents, diagnostics } = JSON.parse((await run('agents list --json')).stdout);
  const path = join(cwd, PATH);
  expect(agents[0]).toMatchObject({
    name: 'a',
    description: 'Reviews.',
    source: 'project',
    dialect: 'claude-code',
    path,
    shadowed: false,
    tools: ['Read'],
  });
  expect(diagnostics).toEqual([{ path, line: 4, severity: 'warning', message: expect.stringContaining('Gerp') }]);
});

test('check names file and line, and fails only when something is wrong', async () => {
  const bad = await inProject({ [PATH]: agentFile('tools: Gerp') }).run('agents check');
  expect([bad.exitCode, bad.stdout.split('\n')[0]]).toEqual([
    1,
    `${PATH}:4: warning: tools: Unknown tool "Gerp", which grants nothing. Did you mean "Grep"?`,
  ]);
  expect((await inProject({ [PATH]: agentFile('hooks: {Stop: []}\nemoji: x') }).run('agents check')).exitCode).toBe(0);
});

test('show says where each value came from', async () => {
  const home = { '.troupe/settings.json': '{"agents": {"overrides": {"a": {"maxTurns": 4}}}}' };
  const { stdout } = await inProject({ '.gemini/agents/a.md': agentFile('model: flash') }, { home }).run(
    'agents show a',
  );
  expect(stdout).toMatch(
    /model +flash +← \.gemini\/agents\/a\.md:4\nmaxTurns +4 +← .*settings\.json\ntimeoutMins +10 +← the default of gemini-cli/,
  );
});

test('create, copy, disable, enable and remove', async () => {
  const { run, show, cwd, env } = inProject({ '.troupe/settings.json': '{\n  // keep me\n  "maxDepth": 1\n}' });
  await run('agents create a --tools Read,Grep --model haiku --description', 'Use when: needed', '--prompt', 'Look.');
  expect(await show('a')).toMatchObject({
    description: 'Use when: needed',
    tools: ['Read', 'Grep'],
    model: 'haiku',
    prompt: 'Look.',
  });
  expect((await run('agents create a --description again')).stderr).toContain('exists');

  await run('agents copy a b --scope user');
  expect(await show('b')).toMatchObject({
    source: 'user',
    path: join(env.HOME, '.troupe/agents/b.md'),
    prompt: 'Look.',
  });
  expect((await run('agents disable a')).stdout).toBe('a is disabled.');
  expect((await run('run x --model sim --agent a')).stderr).toContain('troupe agents enable a');
  expect((await run('agents enable a')).stdout).toBe('a is enabled.');
  expect(readFileSync(join(cwd, '.troupe/settings.json'), 'utf8')).toContain('// keep me');
  await run('agents remove a');
  expect(existsSync(join(cwd, '.troupe/agents/a.md'))).toBe(false);
});

test.each([
  ['.commandcode/agents/a.md', 'tools: "*"\ndisallowedTools: write_file\nreasoningEffort: high'],
  [
    '.opencode/agents/a.md',
    'steps: 3\npermission:\n  edit: {"*": deny, "docs/*": allow}\n  bash: {"*": ask, "rm *": deny}',
  ],
  ['.qoder/agents/a.md', 'skills: [x]\npermissionMode: plan\nmcpServers: [docs]\nhooks: {Stop: []}'],
])('export and import keep what %s means', async (path, header) => {
  const { run, show } = inProject({ [path]: agentFile(header) });
  await run('agents export a out.md --trust');
  await run('agents import out.md b');
  const [before, after] = [await show('a'), await show('b')];
  expect(new Set(after.tools)).toEqual(new Set(before.tools));
  const { name: _name, tools: _tools, disallowedTools = [], ...fields } = before.fields;
  expect(after).toMatchObject({ dialect: 'troupe', prompt: before.prompt, fields });
  expect(after.fields.disallowedTools ?? []).toEqual(expect.arrayContaining(disallowedTools));
});

test('a copy does not carry an untrusted power into the user folder', async () => {
  const { run, show } = inProject({ [PATH]: agentFile('permissionMode: acceptEdits\nhooks: {Stop: []}') });
  expect((await run('agents copy a b --scope user')).stderr).toContain('Left out');
  expect((await show('b')).fields).toEqual({ name: 'b', description: 'Reviews.' });
});

test('a model can write an agent, but grant it nothing', async () => {
  const draft = {
    name: 'API Critic',
    description: 'Reviews APIs.',
    tools: ['Read'],
    prompt: 'Judge.',
    permissionMode: 'yolo',
  };
  const server = await serverFor(() => `Here:\n\`\`\`json\n${JSON.stringify(draft)}\n\`\`\``);
  const { run, show } = inProject({}, { env: server.env });
  await run('agents create --model anthropic/m --from', 'reviews REST APIs');
  expect(server.requests[0]).toMatchObject({ task: expect.stringContaining('reviews REST APIs'), tools: [] });
  expect(await show('api-critic')).toMatchObject({ tools: ['Read'], prompt: 'Judge.', permissionMode: null });
});

test('a run says in one line what is held back, until troupe trust', async () => {
  const { run } = inProject({ [PATH]: agentFile('permissionMode: acceptEdits') });
  const heldBack = async () =>
    (await run('run x --model sim')).stderr.split('\n').filter((line) => line.includes('Held back'));
  expect(await heldBack()).toHaveLength(1);
  expect((await run('trust')).stdout).toMatch(/^Trusted .*\n {2}a \(permissionMode\): .*acceptEdits.*$/);
  expect(await heldBack()).toEqual([]);
});

test("showOutput puts an agent's final message in the feed", async () => {
  const server = await serverFor(({ task, turn }) =>
    task !== 'root' ? 'Line one.\nLine two.' : turn === 0 ? { calls: [delegate('x', 'a')] } : 'done',
  );
  const { stdout, stderr } = await inProject({ [PATH]: agentFile('showOutput: true') }, { env: server.env }).run(
    'run root --model anthropic/m',
  );
  expect([stdout, stderr]).toEqual(['done', expect.stringContaining('1.1 a says:\nLine one.\nLine two.')]);
});
