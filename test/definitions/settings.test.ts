import { expect, test } from 'vitest';
import { createEngine } from '../../src/index.ts';
import { play, serverFor } from '../support/scenario.ts';
import { agentFile, agentsIn, delegateIn, projectWith } from './project.ts';

const OWN = '.troupe/settings.json';
const json = JSON.stringify;
const settingsOf = async (files, options) => (await createEngine(projectWith(files, options))).settings;

test("options win over TROUPE_MODEL, that over the project's settings, and those over the user's", async () => {
  const home = {
    [OWN]: '\uFEFF{\r\n// mine\r\n"maxTurns": 7, "maxDepth": 4, "maxAgents": 1, "disallowedTools": ["Write"],\r\n}',
  };
  const files = { [OWN]: json({ model: 'x/y', maxDepth: 5, maxAgents: 2, disallowedTools: ['Bash'] }) };
  expect(await settingsOf(files, { home, trust: true, env: { TROUPE_MODEL: 'sim' }, maxAgents: 3 })).toMatchObject({
    model: 'sim',
    maxTurns: 7,
    maxDepth: 5,
    maxAgents: 3,
    disallowedTools: ['Write', 'Bash'],
  });
});

test.each([
  ['{\n"maxTurns" 1}', /settings\.json:2: It is not valid JSON/],
  ['{"maxturns": 1}', /settings\.json: Unknown option "maxturns". Did you mean "maxTurns"\?/],
  ['{"maxTurns": "1"}', /settings\.json: maxTurns must be a whole number/],
])("Troupe's own %j is refused, naming the file", async (text, message) => {
  await expect(settingsOf({ [OWN]: text })).rejects.toThrow(message);
});

test("another product's broken settings are only a diagnostic", () => {
  expect(agentsIn({ '.qwen/settings.json': '{' }).diagnostics).toMatchObject([{ severity: 'error' }]);
});

test('a provider can be added as data', async () => {
  const gateway = await serverFor(({ headers }) => headers.authorization);
  const providers = { corp: { baseUrl: `${gateway.url}/v1`, keyVariable: 'CORP_KEY' } };
  expect((await play(() => '', { model: 'corp/m', providers, env: { CORP_KEY: 'k' } })).result.text).toBe('Bearer k');
});

test.each(['.qoder/settings.json', OWN])("Qoder's overrides work from %s", async (path) => {
  const overrides = {
    a: {
      tools: ['Grep'],
      runConfig: { maxTurns: 6 },
      modelConfig: { model: 'haiku', generateContentConfig: { temperature: 0.2 } },
    },
    Plan: { enabled: false },
    nobody: { enabled: true },
  };
  const files = {
    '.qoder/agents/x.md': agentFile('tools: Read\nmaxTurns: 2'),
    [path]: json({ agents: { overrides } }),
  };
  const { root, child, result } = await delegateIn(
    projectWith(files, { trust: true, modelAliases: { haiku: 'small' } }),
    { model: 'openai-compatible/m' },
  );
  expect([child.tools, child.model, child.body.temperature, result.agents[1].maxTurns]).toEqual([
    ['Grep'],
    'small',
    0.2,
    6,
  ]);
  expect(root.raw).not.toMatch(/- (Plan|nobody):/);
  expect(agentsIn(files, { trust: true }).show('a').origins).toMatchObject({
    name: expect.stringMatching(/x\.md:2$/),
    maxTurns: expect.stringContaining(path),
  });
});

test.each([
  ['.qwen/settings.json', ['a', 'c']],
  [OWN, ['a']],
])("Qwen's subagents block works from %s, and leaves %o enabled", async (path, enabled) => {
  const subagents = {
    maxConcurrent: 4,
    maxNestingDepth: 3,
    defaultModel: 'cheap',
    inheritApprovalMode: false,
    enabled: ['a'],
  };
  const files = {
    '.qwen/agents/a.md': agentFile(),
    '.qwen/agents/b.md': agentFile('', { name: 'b' }),
    '.claude/agents/c.md': agentFile('', { name: 'c' }),
  };
  const options = { home: { [path]: json({ subagents }) }, permissionMode: 'bypassPermissions' };
  const { engine, root, child, results } = await delegateIn(projectWith(files, options), {
    calls: [['Bash', { command: 'ls' }]],
  });
  expect(engine.settings).toMatchObject({ maxConcurrent: 4, maxDepth: 3 });
  expect([root.model, child.model, results[0]]).toEqual([
    'claude-sonnet-4-6',
    'cheap',
    expect.stringContaining('denied'),
  ]);
  expect(root.raw.match(/(?<=- )[abc](?=:)/g).sort()).toEqual(enabled);
});

test("Codex's [agents] table works from its own file and from Troupe's", async () => {
  const table =
    'max_concurrent_threads_per_session = 3\ndefault_subagent_model = "cheap"\ndefault_subagent_reasoning_effort = "low"';
  const { engine, child } = await delegateIn(
    projectWith({}, { home: { '.codex/config.toml': `model = "x"\n[agents]\n${table}` } }),
    { type: 'worker' },
  );
  expect([engine.settings.maxConcurrent, child.model, child.body.output_config.effort]).toEqual([3, 'cheap', 'low']);
  expect((await delegateIn(projectWith({ [OWN]: json({ agents: { enabled: false } }) }))).root.tools).not.toContain(
    'Agent',
  );
});

test("agents can stand in Troupe's settings and in opencode.json, and extra folders can be named", () => {
  const store = agentsIn({
    [OWN]: json({ agents: { b: { description: 'd', prompt: 'p' } }, agentDirs: ['team'] }),
    'opencode.json': json({ agent: { c: { description: 'd', prompt: 'p' }, b: { permission: { '*': 'deny' } } } }),
    'team/x.md': agentFile(),
  });
  expect(['a', 'b', 'c'].map((name) => store.show(name))).toMatchObject([
    { source: 'extra' },
    { tools: [] },
    { dialect: 'opencode' },
  ]);
});
