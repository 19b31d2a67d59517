import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { TroupeError } from '../errors.ts';
import { createGit, type Git } from './git.ts';
import { BRANCH_PREFIX, IN_USE_BY, removeWorktree, statusOf } from './worktrees.ts';

export interface WorktreeInfo {
  path: string;
  branch: string;
  /** Only a `spent` one can be pruned: it holds nothing that is not on another branch. */
  state: 'in use' | 'uncommitted changes' | 'unmerged commits' | 'spent';
}

/** The worktrees that Troupe's agents have left in the repository at `cwd`. */
export async function listWorktrees(cwd = process.cwd(), env = process.env): Promise<WorktreeInfo[]> {
  const git = createGit(env);
  const listing = await git(cwd, 'worktree', 'list', '--porcelain').catch(() => {
    throw new TroupeError('INVALID_OPTION', `${cwd} is not in a git repository.`);
  });
  const ownBranches = (await git(cwd, 'branch', '--list', '--format=%(refname:lstrip=2)', `${BRANCH_PREFIX}*`)).split(
    '\n',
  );
  const worktrees: WorktreeInfo[] = [];
  // The first is the repository's own.
  for (const entry of listing.split('\n\n').slice(1)) {
    const field = (name: string): string => new RegExp(`^${name}(.*)$`, 'm').exec(entry)?.[1] ?? '';
    const [path, holder] = [field('worktree '), Number(field(`locked ${IN_USE_BY}`))];
    // Known by its folder's name, since its agent may have left the branch that it was given.
    if (!ownBranches.includes(ownBranchOf(path))) continue;
    const branch = field('branch refs/heads/') || field('HEAD ');
    worktrees.push({
      path,
      branch,
      state: isRunning(holder) ? 'in use' : await stateOf(git, cwd, path, [field('HEAD '), ownBranchOf(path)]),
    });
  }
  return worktrees;
}

/** Removes the spent ones with their branches, and returns them. */
export async function pruneWorktrees(cwd = process.cwd(), env = process.env): Promise<WorktreeInfo[]> {
  const git = createGit(env);
  const spent = (await listWorktrees(cwd, env)).filter(({ state }) => state === 'spent');
  for (const { path } of spent) {
    // Only a run that was killed leaves its lock behind.
    await git(cwd, 'worktree', 'unlock', path).catch(() => undefined);
    await removeWorktree(git, cwd, path, ownBranchOf(path));
  }
  return spent;
}

function ownBranchOf(path: string): string {
  return BRANCH_PREFIX + basename(path);
}

async function stateOf(git: Git, cwd: string, path: string, tips: string[]): Promise<WorktreeInfo['state']> {
  if (existsSync(path) && (await statusOf(git, path))) return 'uncommitted changes';
  const own = await git(
    cwd,
    'rev-list',
    '-1',
    ...tips,
    '--not',
    `--exclude=${BRANCH_PREFIX}*`,
    '--branches',
    '--remotes',
  );
  return own ? 'unmerged commits' : 'spent';
}

function isRunning(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}
