import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { createEngine } from '../../src/index.ts';
import { listen } from '../support/loopback.ts';
import { bash, callTools, delegate, folderWith, play, playCalls, read, write } from '../support/scenario.ts';

const on = (event, hook, matcher) => ({
  [event]: [{ matcher, hooks: [typeof hook === 'string' ? { type: 'command', command: hook } : hook] }],
});
const says = (hookSpecificOutput) => `echo '${JSON.stringify({ hookSpecificOutput })}'`;
const logOf = (cwd) =>
  readFileSync(join(cwd, 'log'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

test("the seven events fire with Claude Code's input", async () => {
  const events = [
    'PreToolUse',
    'PostToolUse',
    'PostToolUseFailure',
    'Stop',
    'SubagentStart',
    'SubagentStop',
    'Notification',
  ];
  const hooks = Object.assign({}, ...events.map((event) => on(event, 'echo "$(cat)" >> "$CLAUDE_PROJECT_DIR/log"')));
  const cwd = (
    await playCalls(
      { root: [delegate('child')], child: [read('missing'), write('a')] },
      { hooks, approve: () => new Promise((resolve) => setTimeout(resolve, 500, true)) },
    )
  ).cwd;
  const log = logOf(cwd);
  expect(new Set(log.map(({ hook_event_name }) => hook_event_name))).toEqual(new Set(events));
  expect(log.find(({ tool_name }) => tool_name === 'Write')).toMatchObject({
    cwd,
    session_id: expect.any(String),
    permission_mode: 'default',
    agent_type: 'general-purpose',
    tool_input: { file_path: join(cwd, 'a'), content: 'x' },
  });
});

test('a hook that guards a path refuses root, child and grandchild', async () => {
  const hooks = on('PreToolUse', 'if grep -q guarded; then echo "not that one" >&2; exit 2; fi', 'Write|Edit');
  const { got, cwd } = await playCalls(
    {
      root: [write('guarded'), delegate('child')],
      child: [write('guarded'), delegate('grandchild')],
      grandchild: [write('guarded'), write('free')],
    },
    { hooks, permissionMode: 'bypassPermissions' },
  );
  for (const task of ['root', 'child', 'grandchild']) expect(got(task)[0]).toContain('not that one');
  expect(['guarded', 'free'].map((name) => existsSync(join(cwd, name)))).toEqual([false, true]);
});

test.each([
  ['no-such-program', /could not start/],
  [{ type: 'command', command: 'sleep 60', timeout: 0.1 }, /timed out/],
  ['echo "{rubbish"', /not valid JSON/],
  ['yes', /printed too much/],
  [`yes '' | head -c 4000000; printf '\\357\\273\\277{"decision": "block", "reason": "marked"}'`, /marked/],
  ['node missing.js', /could not start/],
  [says({ updatedInput: 'text' }), /updatedInput/],
  [`echo checking; echo '{"decision": "block", "reason": "late"}'`, /late/],
  [says({ permissionDecision: 'deny', permissionDecisionReason: 'never' }), /never/],
])('the PreToolUse hook %j blocks the call, and names the cause', async (hook, cause) => {
  const { results, cwd, result } = await callTools([[write('a')]], { hooks: on('PreToolUse', hook) });
  expect([results[0][0], existsSync(join(cwd, 'a')), result.status]).toEqual([
    expect.stringMatching(cause),
    false,
    'completed',
  ]);
});

test('a hook can approve and rewrite a call, but not past a deny rule', async () => {
  const hooks = on('PreToolUse', says({ permissionDecision: 'allow', updatedInput: { command: 'echo new' } }));
  const outcome = async (disallowedTools) =>
    (await callTools([[bash('echo old')]], { hooks, disallowedTools, permissionMode: 'default' })).results[0][0].trim();
  expect([await outcome([]), await outcome(['Bash(echo new)'])]).toEqual(['new', expect.stringMatching(/denied/i)]);
});

test('"if" narrows a hook, and statusMessage is shown while it runs', async () => {
  const hooks = on('PostToolUse', {
    type: 'command',
    if: 'Bash(git *)',
    statusMessage: 'Checking',
    command: says({ additionalContext: 'noted' }),
  });
  const { results, events } = await callTools([[bash('true'), bash('true && git --version')]], { hooks });
  expect(results[0].map((result) => result.includes('noted'))).toEqual([false, true]);
  expect(events.filter(({ type }) => type === 'status')).toMatchObject([{ message: 'Checking' }]);
});

test("Stop in a subagent's definition is SubagentStop, and can send it back to work", async () => {
  const hooks = on('Stop', `tee -a log | grep -q '"stop_hook_active":true' || { echo "run the tests" >&2; exit 2; }`);
  const { server, cwd } = await playCalls(
    { root: [delegate('child', 'a')] },
    { agents: { a: { description: 'd', prompt: 'p', hooks } } },
  );
  expect(logOf(cwd).map(({ hook_event_name }) => hook_event_name)).toEqual(['SubagentStop', 'SubagentStop']);
  expect(server.requests.at(-2).raw).toContain('run the tests');
});

test('an http hook gets the event, and only the variables that it is allowed', async () => {
  const seen = [];
  const host = await listen(
    createServer(async (request, response) => {
      seen.push([request.headers.token, (await json(request)).tool_name]);
      response.end('{"decision": "block", "reason": "by the server"}');
    }),
  );
  const hook = { type: 'http', url: `http://${host}`, headers: { token: '$A-$B' }, allowedEnvVars: ['A'] };
  const { results } = await callTools([[write('a')]], { hooks: on('PreToolUse', hook), env: { A: 'a', B: 'b' } });
  expect([seen, results[0][0]]).toEqual([[['a-', 'Write']], expect.stringContaining('by the server')]);
});

test.each([
  ['prompt', false],
  ['agent', true],
])("a %s hook's model calls count against the run", async (type, canRead) => {
  const { server, result } = await play(
    ({ task, turn }) =>
      task !== 'root' ? '{"ok": false, "reason": "unwise"}' : turn === 0 ? { calls: [write('a')] } : 'done',
    {
      hooks: on('PreToolUse', { type, prompt: 'Judge $ARGUMENTS' }),
      permissionMode: 'acceptEdits',
      maxConcurrent: 1,
      maxDepth: 0,
    },
  );
  const [, judge, last] = server.requests;
  expect([judge.task.includes('"tool_name":"Write"'), judge.tools.includes('Read'), last.results[0]]).toEqual([
    true,
    canRead,
    expect.stringContaining('unwise'),
  ]);
  expect(result.usage.outputTokens).toBe(server.outputTokens);
});

test.each([
  [on('PreTooluse', 'true'), /Did you mean "PreToolUse"/],
  [on('Stop', { type: 'command' }), /command/],
  [on('PreToolUse', 'true', '(['), /regular expression/],
])('the hooks %j are a configuration error', async (hooks, message) => {
  await expect(createEngine({ model: 'sim', env: {}, hooks })).rejects.toThrow(message);
});

test.each([['hidden'], [[{ type: 'text', text: 'hidden' }]], [{ stdout: 'hidden', stderr: '' }]])(
  'a hook can replace a result with %j',
  async (updatedToolOutput) => {
    expect(
      (await callTools([[bash('echo plain')]], { hooks: on('PostToolUse', says({ updatedToolOutput })) })).results,
    ).toEqual([['hidden']]);
  },
);

test('a matcher that is written as a rule guards what it names', async () => {
  const { results } = await callTools([[bash('echo a'), bash('pwd')]], {
    hooks: on('PreToolUse', 'exit 2', 'Bash(echo *)'),
  });
  expect(results[0].map((result) => result.includes('blocked'))).toEqual([true, false]);
});

test("a hook's reason for asking reaches the approval, on one line", async () => {
  const reasons = [];
  await callTools([[bash('true')]], {
    hooks: on('PreToolUse', says({ permissionDecision: 'ask', permissionDecisionReason: 'It is\nFriday' })),
    approve: ({ reason }) => reasons.push(reason) > 0,
  });
  expect(reasons).toEqual(['a hook says to ask (It is Friday)']);
});

test("another product's event gets a warning, in settings, a definition or an option", async () => {
  const HOME = folderWith({
    '.troupe/settings.json': JSON.stringify({ hooks: on('UserPromptSubmit', 'true') }),
    '.troupe/agents/a.md': `---\nname: a\ndescription: d\nhooks: ${JSON.stringify(on('BeforeTool', 'true'))}\n---\nWork.`,
  });
  const options = { model: 'sim', cwd: folderWith(), env: { HOME }, discover: true, hooks: on('PreCompact', 'true') };
  const engine = await createEngine(options);
  await engine.close();
  expect(engine.diagnostics.map(({ path, message }) => [path, /no event "(\w+)"/.exec(message)?.[1]])).toEqual([
    [join(HOME, '.troupe/settings.json'), 'UserPromptSubmit'],
    ['hooks', 'PreCompact'],
    [join(HOME, '.troupe/agents/a.md'), 'BeforeTool'],
  ]);
});

test.each(['bash', ' Read, BASH ', ' * '])('the matcher %j guards Bash', async (matcher) => {
  const { results } = await callTools([[bash('true')]], { hooks: on('PreToolUse', 'exit 2', matcher) });
  expect(results).toEqual([[expect.stringContaining('blocked')]]);
});
