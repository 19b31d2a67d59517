import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { AUTHOR, git, repositoryWith } from '../support/repository.ts';
import { bash, callTools, folderWith, playCalls } from '../support/scenario.ts';

const DENIED = expect.stringContaining('Permission denied');

test('a Read deny rule binds an approved command, by folder, name, pattern and outside the project', async () => {
  const cwd = join(
    folderWith({ 'my (app)/a': 'plain', 'my (app)/private/b': 'hush', 'my (app)/c': 'asked' }),
    'my (app)',
  );
  const HOME = folderWith({ '.aws/config': 'hush' });
  const permissions = { deny: ['Read(private/**)', 'Read(*.{db,bak})', 'Read(~/.aws/**)'], ask: ['Read(c)'] };
  const commands = ['cat a c; echo hush > NEW.DB', 'cat private/b', 'cat NEW.DB', 'cat ~/.aws/config'];
  const { results } = await callTools([commands.map(bash)], { cwd, permissions, env: { HOME } });
  expect(results[0]).toEqual(['plainasked', DENIED, DENIED, DENIED]);
});

test('an Edit deny rule keeps what exists as it is, and other files can be changed', async () => {
  const commands = ['echo new > lock', 'rm lock', 'touch vendor/b', 'echo new > free; cat free lock vendor/*'];
  const { results } = await callTools([commands.map(bash)], {
    files: { lock: 'old ', 'vendor/a': 'old' },
    disallowedTools: ['Edit(lock)', 'Write(vendor/**)'],
  });
  expect(results[0]).toEqual([...Array(3).fill(expect.stringMatching(/^Error/)), 'new\nold old']);
});

test.each(['Read(private/**)', 'Read(*.db)'])(
  'under %s, git never records a hidden file as gone or empty',
  async (rule) => {
    const cwd = repositoryWith({ a: 'old', 'private/b.db': 'hush' });
    const commands = [
      'echo 1 > a; git commit -am all',
      'git add -A; git commit -m added',
      'echo 2 > a; git commit -m one a',
    ];
    await callTools([commands.map(bash)], { cwd, disallowedTools: [rule], env: AUTHOR });
    const kept = [git(cwd, 'show', 'HEAD:private/b.db'), readFileSync(join(cwd, 'private/b.db'), 'utf8')];
    expect([git(cwd, 'show', 'HEAD:a'), ...kept]).toEqual(['2', 'hush', 'hush']);
  },
);

test("a rule binds a worktree's copy too", async () => {
  const { got } = await playCalls(
    { root: [['Agent', { prompt: 'child', isolation: 'worktree' }]], child: [bash('cat a'), bash('cat private/b')] },
    {
      cwd: repositoryWith({ a: 'plain', 'private/b': 'hush' }),
      env: { HOME: folderWith() },
      permissionMode: 'bypassPermissions',
      disallowedTools: ['Read(private/**)'],
    },
  );
  expect(got('child')).toEqual(['plain', DENIED]);
});

test('with the sandbox off, it does not bind', async () => {
  const options = { files: { a: 'plain' }, disallowedTools: ['Read(a)'], sandbox: false };
  expect((await callTools([[bash('cat a')]], options)).results).toEqual([['plain']]);
});
