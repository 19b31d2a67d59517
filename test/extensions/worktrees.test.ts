import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { troupe } from '../support/command.ts';
import { AUTHOR, git, repositoryWith } from '../support/repository.ts';
import {
  bash,
  delegate,
  endings,
  fan,
  folderWith,
  meeting,
  play,
  playCalls,
  read,
  write,
} from '../support/scenario.ts';

const agents = { apart: { description: 'd', prompt: 'p', isolation: 'worktree' } };
const inside = (cwd, more) => ({
  cwd,
  agents,
  permissionMode: 'bypassPermissions',
  env: { HOME: folderWith(), ...AUTHOR },
  ...more,
});
const branchesOf = (cwd) => git(cwd, 'branch', '--format=%(refname:short)').split('\n');

test("it starts from the parent's commit, says what it lacks, and leaves the parent's tree alone", async () => {
  const cwd = repositoryWith({ a: 'first\n' });
  git(cwd, 'switch', '-c', 'side');
  writeFileSync(join(cwd, 'a'), 'second\n');
  git(cwd, 'commit', '-am', 'Second');
  writeFileSync(join(cwd, 'a'), 'dirty\n');
  const { got, result } = await playCalls(
    { root: [delegate('child', 'apart')], child: [read('a'), write('new'), write(join(cwd, 'escaped'))] },
    inside(cwd, { permissionMode: 'acceptEdits' }),
  );
  const { worktree } = result.agents[1];
  expect(got('child')).toEqual([
    expect.stringContaining('second'),
    expect.any(String),
    expect.stringMatching(/denied/i),
  ]);
  expect(worktree).toMatchObject({ base: git(cwd, 'rev-parse', 'HEAD'), diffstat: expect.stringContaining('new') });
  for (const fact of [worktree.path, worktree.branch, 'uncommitted']) expect(got('root')[0]).toContain(fact);
  expect([readFileSync(join(worktree.path, 'new'), 'utf8'), git(cwd, 'status', '--porcelain')]).toEqual(['x', 'M a']);
});

test('32 are made at once, and untouched ones leave nothing behind', async () => {
  const cwd = folderWith();
  git(cwd, 'clone', repositoryWith({ a: '' }), '.');
  const everyone = meeting(32);
  const { result } = await play(
    ({ task, turn }) =>
      task !== 'root'
        ? everyone.arrive().then(() => 'done')
        : turn === 0
          ? { calls: fan(32, 'child', 'apart') }
          : 'done',
    inside(cwd, { maxConcurrent: 32, maxThreads: 2 }),
  );
  expect(new Set(Object.values(endings(result)))).toEqual(new Set(['completed']));
  expect([branchesOf(cwd), git(cwd, 'worktree', 'list').split('\n').length]).toEqual([['main'], 1]);
});

test('work is kept whether committed, uncommitted or ignored, and pruned only once it is merged', async () => {
  const cwd = repositoryWith({ a: '', '.gitignore': 'out' });
  const { result } = await playCalls(
    {
      root: fan(3, 'child', 'apart'),
      'child 0': [bash('echo 1 > a; git commit -qam Work')],
      'child 1': [bash('echo 2 > a')],
      'child 2': [write('out')],
    },
    inside(cwd),
  );
  const kept = result.agents.slice(1).map(({ worktree }) => worktree);
  const afterPruning = async () =>
    (await troupe(['worktrees', 'prune'], { cwd })) && kept.map(({ path }) => existsSync(path));
  expect((await troupe(['worktrees'], { cwd })).stdout).toMatch(/unmerged commits/);
  expect(await afterPruning()).toEqual([true, true, true]);
  git(cwd, 'merge', kept[0].branch);
  expect(await afterPruning()).toEqual([false, true, true]);
});

test('outside a repository that agent fails with the cause, and the run goes on', async () => {
  const { got, result } = await playCalls({ root: [delegate('child', 'apart')] }, inside(folderWith()));
  expect([endings(result), got('root')[0]]).toEqual([
    { 1: 'completed', 1.1: 'failed: setup' },
    expect.stringContaining('needs a git repository'),
  ]);
});

test('an agent that leaves its branch is reported where its work is', async () => {
  const cwd = repositoryWith({ a: '' });
  const leave = (how) => [bash(`git checkout -q ${how}; echo $$ > a; git commit -qam Work`)];
  const { result } = await playCalls(
    { root: fan(2, 'child', 'apart'), 'child 0': leave('-b feature'), 'child 1': leave('--detach') },
    inside(cwd),
  );
  const [named, detached] = result.agents.slice(1).map(({ worktree }) => worktree);
  expect([named.branch, git(cwd, 'log', '-1', '--format=%s', detached.branch)]).toEqual(['feature', 'Work']);
  await troupe(['worktrees', 'prune'], { cwd });
  expect([(await troupe(['worktrees'], { cwd })).stdout, branchesOf(cwd)]).toEqual([
    expect.stringContaining(detached.path),
    expect.arrayContaining(['feature']),
  ]);
});

test('a checkout that fails leaves nothing behind', async () => {
  const cwd = repositoryWith({ a: 'x', '.gitattributes': 'a filter=broken' });
  for (const [key, value] of Object.entries({ smudge: 'false', clean: 'cat', required: 'true' }))
    git(cwd, 'config', `filter.broken.${key}`, value);
  const { result } = await playCalls({ root: [delegate('child', 'apart')] }, inside(cwd));
  expect([result.agents[1].reason, branchesOf(cwd)]).toEqual(['setup', ['main']]);
});

test("a hook's script need not be committed", async () => {
  const cwd = repositoryWith({ a: '' });
  writeFileSync(join(cwd, 'guard.sh'), 'echo guarded >&2; exit 2');
  const hooks = {
    PreToolUse: [{ matcher: 'Write', hooks: [{ type: 'command', command: 'sh $CLAUDE_PROJECT_DIR/guard.sh' }] }],
  };
  const { got } = await playCalls({ root: [delegate('child', 'apart')], child: [write('b')] }, inside(cwd, { hooks }));
  expect(got('child')[0]).toContain('guarded');
});
