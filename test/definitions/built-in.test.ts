import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { write } from '../support/scenario.ts';
import { agentFile, agentsIn, delegateIn, projectWith } from './project.ts';

test('what SaveMemory records is in the next run, and it can write nothing else', async () => {
  const { engine, server, cwd } = await delegateIn(projectWith({}, { permissionMode: 'acceptEdits' }), {
    type: 'SaveMemory',
    calls: [write('AGENTS.md', 'Indent with tabs.'), write('notes.md')],
  });
  await engine.run('later').result;
  expect([server.requests[0], server.requests.at(-1)].map(({ raw }) => raw.includes('Indent with tabs.'))).toEqual([
    false,
    true,
  ]);
  expect(existsSync(join(cwd, 'notes.md'))).toBe(false);
});

test("code-reviewer is read-only under any mode, and gives way to an untrusted project's own", async () => {
  const { child } = await delegateIn(projectWith({}, { permissionMode: 'bypassPermissions' }), {
    type: 'code-reviewer',
  });
  expect([child.tools, child.raw]).toEqual([
    ['Read', 'Glob', 'Grep', 'Bash', 'WebFetch'],
    expect.stringContaining('You are read-only'),
  ]);
  const store = agentsIn({ '.claude/agents/a.md': agentFile('', { name: 'code-reviewer' }) });
  expect([store.show('code-reviewer').source, store.diagnostics]).toEqual(['project', []]);
});

test.each([
  ['General', 'general-purpose'],
  ['default', 'general-purpose'],
  ['worker', 'general-purpose'],
  ['coder', 'general-purpose'],
  ['explorer', 'Explore'],
  ['research', 'Explore'],
])('%s is answered by %s, until an agent has that name', (alias, name) => {
  const own = agentsIn({ '.claude/agents/a.md': agentFile('', { name: alias }) });
  expect([agentsIn({}).show(alias).name, own.show(alias).name]).toEqual([name, alias]);
});
