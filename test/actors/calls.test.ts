import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { defineTool } from '../../src/index.ts';
import { callTools, delegate, fan, folderWith, meeting, play } from '../support/scenario.ts';

const write = (file_path, content = 'x') => ['Write', { file_path, content }];

test('calls of one turn run in parallel, and their results come back in call order', async () => {
  const secondIsDone = meeting();
  const run = ({ first }) =>
    first ? secondIsDone.met.then(() => 'first') : secondIsDone.arrive().then(() => 'second');
  const tools = [
    defineTool({ name: 'Wait', description: '', input: z.object({ first: z.boolean() }), readOnly: true, run }),
  ];
  const { results } = await callTools([[true, false].map((first) => ['Wait', { first }])], { tools });
  expect(results).toEqual([['first', 'second']]);
});

test('commands that only look run side by side', async () => {
  const { events } = await callTools([['sleep 0.01; echo a', 'ls | wc -l'].map((command) => ['Bash', { command }])]);
  const order = events.map(({ type }) => type).filter((type) => type.startsWith('tool_'));
  expect(order).toEqual(['tool_started', 'tool_started', 'tool_ended', 'tool_ended']);
});

test('calls that change files run in order, and later reads see them', async () => {
  const { results } = await callTools([
    [
      write('new/a', 'one\n'),
      ['Edit', { file_path: 'new/a', old_string: 'one', new_string: '1' }],
      ['Bash', { command: 'sleep 0.1; echo 2 >> new/a' }],
      ['Bash', { command: 'echo 3 >> new/a' }],
      ['Read', { file_path: 'new/a' }],
    ],
  ]);
  expect(results[0].at(-1)).toBe('1\t1\n2\t2\n3\t3\n');
});

test('a bad call is an error that the model can act on, and the others still run', async () => {
  const todos = [{ content: 'a', status: 'completed' }];
  const calls = [
    ['Gerp', {}],
    ['Read', { path: 'a' }],
    ['Read', '[1]'],
    delegate('x', 'Explor'),
    delegate(' '),
    ['TodoWrite', { todos }],
  ];
  expect((await callTools([calls])).results[0]).toEqual([
    expect.stringMatching(/^Error: The tool "Gerp" is not available to you. Did you mean "Grep"\? Use one of: Read, /),
    expect.stringMatching(/^Error: Read was not run.*file_path: .*expected string/),
    expect.stringMatching(/^Error: .*not a complete JSON object/),
    expect.stringMatching(/^Error: Unknown agent "Explor". Did you mean "Explore"\?/),
    expect.stringMatching(/^Error: prompt is empty/),
    '[x] a',
  ]);
});

test("a tool outside an agent's list is absent from its request, and refused if called", async () => {
  const agents = { narrow: { description: 'n', tools: 'Read, Write, Bash', disallowedTools: ['Bash'] } };
  const calls = [write('a'), ['Bash', { command: 'touch a' }]];
  const { server, results, cwd } = await callTools([calls], { agents, agent: 'narrow', disallowedTools: ['Write'] });
  expect(server.requests[0].tools).toEqual(['Read']);
  expect(results[0]).toEqual([expect.stringContaining('not available'), expect.stringContaining('not available')]);
  expect(existsSync(join(cwd, 'a'))).toBe(false);
});

test('with nobody to ask, all but reading inside the project is denied at once, naming the flag', async () => {
  const elsewhere = folderWith({ secret: 'hidden' });
  const cwd = folderWith({ a: 'fine' });
  symlinkSync(elsewhere, join(cwd, 'link'));
  const reads = ['a', join(elsewhere, 'secret'), 'link/secret'].map((file_path) => ['Read', { file_path }]);
  const searches = [
    ['Grep', { pattern: 'hidden', path: 'link' }],
    ['Glob', { pattern: `${elsewhere}/*` }],
    ['Glob', { pattern: '../*' }],
  ];
  const calls = [...reads, ...searches, ['Bash', { command: 'ls' }], write('b')];
  const [[inside, ...denied]] = (await callTools([calls], { cwd, permissionMode: 'default' })).results;
  expect(inside).toBe('1\tfine\n');
  const modes = denied.map((text) => /^Error: \w+ was denied.*--permission-mode (\w+)/.exec(text)?.[1]);
  expect(modes).toEqual([...Array(6).fill('bypassPermissions'), 'acceptEdits']);
});

test('acceptEdits does not follow a link out of the project, even one to a file that does not exist', async () => {
  const elsewhere = folderWith({ 'sub/x': '' });
  const cwd = folderWith();
  symlinkSync(join(elsewhere, 'new'), join(cwd, 'dangling'));
  symlinkSync(join(elsewhere, 'sub'), join(cwd, 'out'));
  symlinkSync('out/../new', join(cwd, 'winding'));
  const { results } = await callTools([[write('dangling'), write('out/y'), write('winding'), write('ok')]], {
    cwd,
    permissionMode: 'acceptEdits',
  });
  expect(results[0].map((text) => text.includes('denied'))).toEqual([true, true, true, false]);
  expect(existsSync(join(elsewhere, 'new'))).toBe(false);
});

test('a read-only agent binds its whole subtree, whatever the run and the children allow', async () => {
  const agents = {
    planner: { description: 'p', permissionMode: 'plan' },
    writer: { description: 'w', permissionMode: 'bypassPermissions' },
  };
  const next = { root: delegate('planner', 'planner'), planner: delegate('writer', 'writer') };
  const { cwd } = await play(
    ({ task, turn }) => (turn === 0 ? { calls: [write(task), next[task]].filter(Boolean) } : 'done'),
    {
      agents,
      permissionMode: 'bypassPermissions',
    },
  );
  expect(['root', 'planner', 'writer'].map((name) => existsSync(join(cwd, name)))).toEqual([true, false, false]);
});

test('approvals say who asks, lend the slot, and can be answered in any order', async () => {
  const asked = [];
  const bothHaveAsked = meeting(2);
  const { cwd, result } = await play(
    ({ task, turn, results }) => (turn > 0 ? results[0] : { calls: task === 'root' ? fan(2) : [write(task)] }),
    {
      maxConcurrent: 1,
      async approve(request) {
        asked.push(request);
        await bothHaveAsked.arrive();
        return request.agentId === '1.2';
      },
    },
  );
  expect(asked[0]).toMatchObject({ runId: result.runId, agentId: '1.1', agentType: 'general-purpose', tool: 'Write' });
  expect(['child 0', 'child 1'].map((name) => existsSync(join(cwd, name)))).toEqual([false, true]);
  expect(result.agents[1].text).toContain('The user denied');
});
