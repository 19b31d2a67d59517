import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { expect, test } from 'vitest';
import { filesMatching } from '../../src/index.ts';
import { folderWith } from '../support/scenario.ts';

const NAMES = ['a.ts', 'b.ts', '!x.md', '.dot.ts', 'built.ts', 'kept.ts', 'deep/c.ts', 'out/d.ts', '[...slug]/e.ts'];

test.each([
  ['src/*.ts', ['a.ts', 'b.ts', 'kept.ts', 'link.ts']],
  ['**/[cde].ts', ['[...slug]/e.ts', 'deep/c.ts']],
  ['src/[!a].ts', ['b.ts']],
  ['src/!*', ['!x.md']],
  ['src/out/*', ['out/d.ts']],
  ['src/built.ts', ['built.ts']],
  ['src/[...slug]/*', ['[...slug]/e.ts']],
  ['src/{a.ts,deep/c.ts}', ['a.ts', 'deep/c.ts']],
  ['src/a.ts/*', undefined],
])('%s matches what a shell would, less what git ignores', async (glob, expected) => {
  const files = Object.fromEntries(NAMES.map((name) => [`src/${name}`, '']));
  const cwd = folderWith({ ...files, '.gitignore': 'built.ts\nkept.ts\nout/', '.ignore': 'b.ts' });
  const env = { PATH: process.env.PATH, HOME: cwd };
  symlinkSync('a.ts', join(cwd, 'src/link.ts'));
  symlinkSync('..', join(cwd, 'src/loop'));
  for (const args of [['init'], ['add', '-f', 'src/kept.ts']]) execaSync('git', args, { cwd, env, extendEnv: false });
  const found = filesMatching(glob, { cwd, env });
  if (expected) expect(await found).toEqual(expected.map((name) => `src/${name}`));
  else await expect(found).rejects.toThrow(/No file matches/);
});
