import { describe, expect, test } from 'vitest';
import { agentFile, agentsIn, delegateIn, projectWith } from './project.ts';

const ALL =
  'Read Write Edit Glob Grep Bash WebFetch WebSearch TodoWrite Skill Agent AgentSwarm AgentOutput SendMessage';
const DELEGATION = ['Agent', 'AgentSwarm', 'AgentOutput', 'SendMessage'];
const without = (...names) =>
  ALL.split(' ')
    .filter((name) => !names.includes(name))
    .join(' ');
const TOML = 'name = "a"\ndescription = "d"\ndeveloper_instructions = "Be thorough."\n';

test.each([
  ['.claude/agents/x.md', '', 'claude-code', ALL],
  ['.claude/agents/x.md', 'tools: []', 'claude-code', ''],
  [
    '.claude/agents/x.md',
    'tools: LS, MultiEdit, Task(b, c), Bash(git diff:*), mcp__docs',
    'claude-code',
    'Glob Edit Agent(b, c) Bash(git diff:*) mcp__docs__*',
  ],
  ['.claude/agents/x.md', 'tools: [Read, Agent(b, c)]', 'claude-code', 'Read Agent(b, c)'],
  ['.claude/agents/x.md', 'allowed-tools: Read, Bash\ndisallowed_tools: [Bash]', 'claude-code', 'Read'],
  ['.qoder/agents/x.md', 'tools: [search_codebase, run_in_terminal, "mcp__*"]', 'qoder', 'Grep Bash mcp__*'],
  ['.qoder/agents/x.md', 'tools: "*"\ndisallowedTools: [Agent]', 'qoder', without(...DELEGATION)],
  ['.qwen/agents/x.md', 'tools: []', 'qwen-code', ALL],
  ['.qwen/agents/x.md', 'tools: [ReadFile, WriteFile, Shell]\napprovalMode: plan', 'qwen-code', 'Read Bash'],
  ['.commandcode/agents/x.md', '', 'command-code', ''],
  ['.commandcode/agents/x.md', 'tools: read_file read_directory agent sleep', 'command-code', 'Read Glob'],
  [
    '.commandcode/agents/x.md',
    'tools: "*"\ndisallowedTools: shell_command, write_file',
    'command-code',
    without('Bash', 'Write', ...DELEGATION),
  ],
  ['.commandcode/agents/x.md', 'tools: task_create task_list task_stop', 'command-code', 'TodoWrite'],
  ['.claude/agents/x.md', 'tools: Agent, TaskOutput, TaskUpdate', 'claude-code', 'Agent AgentOutput TodoWrite'],
  ['.codex/agents/x.md', 'readonly: true', 'codex', without('Write', 'Edit')],
  ['.qoder/agents/x.md', 'kind: remote\nagentCardUrl: https://example.com/card.json', 'qoder', ''],
  ['.codebuddy/agents/x.md', '', 'codebuddy', without(...DELEGATION)],
  ['.codebuddy/agents/x.md', 'tools: Defer(Read), Agent', 'codebuddy', 'Read Agent'],
  ['.cursor/agents/x.md', 'readonly: true', 'cursor', without('Write', 'Edit')],
  ['.agents/agents/x/agent.md', '', 'antigravity', ''],
  [
    '.agents/agents/x.md',
    'mainAgent: false\ntools: [view_file, run_command]\ncommandExecutionPolicy: off',
    'antigravity',
    'Read',
  ],
  ['.agents/agents/x.md', '', 'kimi-code', ALL],
  ['.agents/agents/x.md', 'permission:\n  edit: deny', 'opencode', without('Write', 'Edit')],
  [
    '.kimi-code/agents/x.md',
    'tools: [FetchURL, Agent, mcp__github__*]\nsubagents: [b]',
    'kimi-code',
    'WebFetch Agent(b) mcp__github__*',
  ],
  ['.gemini/agents/x.md', 'tools: [read_many_files, replace, mcp_docs_*]', 'gemini-cli', 'Read Edit mcp__docs__*'],
  ['.gemini/agents/x.md', '', 'gemini-cli', without(...DELEGATION)],
  [
    '.opencode/agent/x.md',
    'tools:\n  write: false\n  bash: false\n  read: true',
    'opencode',
    without('Write', 'Edit', 'Bash'),
  ],
  ['.opencode/agents/x.md', 'permission:\n  "*": deny\n  bash:\n    "git log*": allow', 'opencode', 'Bash(git log*)'],
  [
    '.github/agents/a.agent.md',
    "tools: ['search', 'edit/editFiles', 'read/problems', 'github/*']",
    'copilot',
    'Glob Grep Edit Write mcp__github__*',
  ],
])('%s with %j is %s, and has: %s', (path, header, dialect, tools) => {
  const store = agentsIn({ [path]: agentFile(header) }, { trust: true });
  const agent = store.show('a');
  expect([agent.dialect, agent.tools.join(' ')]).toEqual([dialect, tools]);
  expect(store.diagnostics).toEqual([]);
});

test.each([
  [
    '.qoder/agents/x.md',
    'timeoutMins: 10\neffort: 4000\ntemperature: 0.2\npermissionMode: ACCEPT_EDITS',
    { timeoutMins: 10, effort: 'medium', temperature: 0.2, permissionMode: 'acceptEdits' },
  ],
  [
    '.qoder/agents/x.md',
    'model: "[Mine](custom:m-1)"\ncolor: Cyan\nisolation: worktree',
    { model: 'm-1', color: 'cyan', isolation: 'worktree' },
  ],
  [
    '.qoder/agents/x.md',
    'mcpServers: [docs, {own: {command: x}}]\nhooks: {Stop: []}',
    { mcpServers: { docs: null, own: { command: 'x' } }, hooks: { Stop: [] } },
  ],
  [
    '.qoder/agents/x.md',
    'kind: remote\nagentCardUrl: https://a.example/card\nauth: {type: http}',
    { agentCardUrl: 'https://a.example/card', auth: { type: 'http' } },
  ],
  [
    '.qwen/agents/x.md',
    'runConfig: {max_turns: 3, max_time_minutes: 2}\nmodelConfig: {model: m}',
    { maxTurns: 3, timeoutMins: 2, model: 'm' },
  ],
  [
    '.commandcode/agents/x.md',
    'reasoningEffort: high\npermissionMode: dont-ask\nbackground: true\nshowOutput: true',
    { effort: 'high', permissionMode: 'dontAsk', background: true, showOutput: true },
  ],
  [
    '.cursor/agents/x.md',
    'model: big[effort=high,context=300k]\nis_background: true',
    { model: 'big', effort: 'high', contextWindow: 300_000, background: true },
  ],
  ['.gemini/agents/x.md', '', { maxTurns: 30, timeoutMins: 10 }],
  [
    '.opencode/agents/x.md',
    'mode: primary\nsteps: 7\ncolor: "#4A90E2"',
    { subagent: false, maxTurns: 7, color: '#4A90E2' },
  ],
  ['.kimi-code/agents/x.md', 'model: opus\nmodel_preference: secondary', { model: 'secondary' }],
  [
    '.troupe/agents/x.md',
    'maxTokens: 50k\ntimeout: 90s\nmemory: local',
    { maxTokens: 50_000, timeoutMins: 1.5, memory: 'local' },
  ],
])('%s with %j means %o', (path, header, fields) => {
  expect(agentsIn({ [path]: agentFile(header) }, { trust: true }).show('a').fields).toMatchObject(fields);
});

describe('on the request that the model gets', () => {
  test('a Codex file brings its instructions, effort and sandbox', async () => {
    const { child } = await delegateIn(
      projectWith({ '.codex/agents/x.toml': `${TOML}model_reasoning_effort = "low"\nsandbox_mode = "read-only"` }),
    );
    expect(child).toMatchObject({
      system: expect.stringMatching(/^Be thorough\./),
      body: { output_config: { effort: 'low' } },
    });
    expect(child.tools).toEqual([
      'Read',
      'Glob',
      'Grep',
      'Bash',
      'WebFetch',
      'TodoWrite',
      'Agent',
      'AgentSwarm',
      'AgentOutput',
      'SendMessage',
    ]);
  });

  test.each(['agents/role.toml', '.codex/agents/role.toml'])(
    "Codex's config.toml can declare an agent in %s",
    async (path) => {
      const config = `[agents.a]\ndescription = "Declared."\nconfig_file = "${path}"`;
      const project = projectWith({
        '.codex/config.toml': config,
        '.codex/agents/role.toml': 'developer_instructions = "Layered."',
      });
      const { root, child } = await delegateIn(project);
      expect(child.system).toMatch(/^Layered\./);
      expect(root.raw).toContain('- a: Declared.');
      expect(root.raw).not.toContain('- role');
    },
  );

  test("Qwen Code's JSON has comments, lines of instructions, and limits", async () => {
    const json =
      '// mine\n{"name": "a", "instructions": ["One.", "Two."], // short\n "tools": ["read", "ls"], "maxTurns": 5, "maxTokens": 9000,}';
    const { child, result } = await delegateIn(projectWith({ '.qwen/subagents/x.json': json }));
    expect(child).toMatchObject({ system: expect.stringMatching(/^One\.\nTwo\./), tools: ['Read', 'Glob'] });
    expect([result.agents[1].maxTurns, child.body.max_tokens < 9000]).toEqual([5, true]);
  });

  test("Kimi's whenToUse is offered, and only its own variables are filled in", async () => {
    const body = ['cwd', 'other'].map((name) => `\${${name}}`).join(' ');
    const { root, child, cwd } = await delegateIn(
      projectWith({ '.kimi-code/agents/x.md': agentFile('whenToUse: On migrations.', { body }) }),
    );
    expect(root.raw).toContain('- a: Reviews. When to use: On migrations.');
    expect(child.system.split('\n')[0]).toBe(`${cwd} \${other}`);
  });

  test('an agent for the user alone is not offered, and cannot be called', async () => {
    const { root, report } = await delegateIn(projectWith({ '.agents/agents/x.md': agentFile('subagent: false') }));
    expect(root.raw).not.toContain('- a:');
    expect(report).toContain('not available to you');
  });
});

test('names: labels, file names, sub-folders and reserved words', () => {
  const store = agentsIn(
    {
      '.claude/agents/1.md': agentFile('', { name: 'Front End: 审查' }),
      '.github/agents/swe.agent.md': agentFile('', { name: 'Software Engineer' }),
      '.opencode/agents/team/lead.md': 'Plain prompt.',
      '.codebuddy/agents/lab/lint/style.md': '---\ndescription: Lints.\n---\nx',
      '.commandcode/agents/review.md': agentFile('', { name: 'review' }),
      '.kimi-code/agents/explore.md': agentFile('', { name: 'explore' }),
    },
    { trust: true },
  );
  const own = store.list().filter(({ source }) => source === 'project');
  expect(own.map(({ name, shadowed }) => `${name}${shadowed ? ' (shadowed)' : ''}`)).toEqual([
    'front-end-审查',
    'style',
    'explore (shadowed)',
    'team/lead',
    'swe',
  ]);
  expect(store.show('style').description).toBe('Lints. (project:lab:lint)');
  expect(['Software Engineer', 'explorer', 'General'].map((name) => store.show(name).name)).toEqual([
    'swe',
    'Explore',
    'general-purpose',
  ]);
});

test('an agent without a colour always gets the same one', () => {
  const colours = (path) =>
    ['a', 'b', 'a'].map((name) => agentsIn({ [path]: agentFile('color: Automatic Color', { name }) }).show(name).color);
  expect(colours('.qwen/agents/x.md')).toEqual(['blue', 'green', 'blue']);
});

test("CodeBuddy's agents of one name are told apart by their sub-folders", () => {
  const store = agentsIn({ '.codebuddy/agents/a/test.md': 'One.', '.codebuddy/agents/b/test.md': 'Two.' });
  expect(['test', 'b/test'].map((name) => store.show(name).prompt)).toEqual(['One.', 'Two.']);
});
