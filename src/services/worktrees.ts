import { hash } from 'node:crypto';
import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { messageOf } from '../../machines/text.ts';
import type { Git } from './git.ts';

export interface Worktree {
  root: string;
  /** The parent's working directory, in this copy. */
  cwd: string;
  branch: string;
  /** The commit that it started from. */
  base: string;
  /** The repository's own folder, which all of its worktrees share. */
  gitFolder: string;
  /** The parent had uncommitted changes, which are not in it. */
  missesChanges: boolean;
}

/** A worktree that has changes, and so was kept. */
export interface KeptWorktree {
  path: string;
  branch: string;
  base: string;
  missesChanges: boolean;
  diffstat: string;
}

export const BRANCH_PREFIX = 'troupe/';
export const IN_USE_BY = 'in use by Troupe, process ';
const LOCK_REASON = `${IN_USE_BY}${process.pid}`;
const MAX_LISTED_FILES = 100;
const ADD_FLAGS = ['--quiet', '--lock', '--reason', LOCK_REASON];

/** Gives agents copies of a repository to work in. They lie outside it, so that the parent's tree stays clean. */
export class Worktrees {
  readonly #git: Git;
  readonly #home: string;
  #lastChange: Promise<unknown> = Promise.resolve();

  constructor(git: Git, troupeHome: string) {
    this.#git = git;
    this.#home = join(troupeHome, 'worktrees');
  }

  async create(parentCwd: string, name: string): Promise<Worktree> {
    const git = this.#git;
    const facts = await git(
      parentCwd,
      'rev-parse',
      '--path-format=absolute',
      '--show-toplevel',
      '--git-common-dir',
      'HEAD',
    ).catch((error) => {
      throw new Error(
        `A worktree needs a git repository with a commit, and ${parentCwd} is not in one (${messageOf(error)}).`,
      );
    });
    const [top = '', gitFolder = '', base = ''] = facts.split('\n');
    const folder = join(this.#home, `${basename(join(gitFolder, '..'))}-${hash('sha1', gitFolder).slice(0, 8)}`);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const [root, branch] = [join(realpathSync.native(folder), name), `${BRANCH_PREFIX}${name}`];
    const cwd = join(root, relative(top, parentCwd));
    const [status] = await Promise.all([
      git(top, 'status', '--porcelain'),
      this.#checkOut({ root, cwd, branch, base, gitFolder }),
    ]);
    return { root, cwd, branch, base, gitFolder, missesChanges: status !== '' };
  }

  /** For an agent that goes on. If it is gone, a new one is made: from its branch, or failing that, as a first one is. */
  async reopen(worktree: Worktree, parentCwd: string): Promise<Worktree> {
    const { root, gitFolder, branch } = worktree;
    if (!existsSync(root)) {
      // Git still lists one whose folder was simply deleted.
      await this.#inTurn(() =>
        this.#git(gitFolder, 'worktree', 'remove', '--force', '--force', root).catch(() => undefined),
      );
      if (!(await this.#git(gitFolder, 'branch', '--list', branch))) return this.create(parentCwd, basename(root));
      await this.#inTurn(() => this.#git(gitFolder, 'worktree', 'add', ...ADD_FLAGS, root, branch));
      mkdirSync(worktree.cwd, { recursive: true });
      return { ...worktree };
    }
    // A process that died has left its own lock.
    await this.#inTurn(() => this.#git(gitFolder, 'worktree', 'unlock', root).catch(() => undefined));
    await this.#inTurn(() => this.#git(gitFolder, 'worktree', 'lock', '--reason', LOCK_REASON, root));
    return worktree;
  }

  /** Removes it if it is untouched. When in any doubt, it is kept. */
  async release({ root, branch, base, gitFolder, missesChanges }: Worktree): Promise<KeptWorktree | undefined> {
    const git = this.#git;
    try {
      await this.#inTurn(() => git(gitFolder, 'worktree', 'unlock', root));
      const [tips, status] = await Promise.all([git(root, 'rev-parse', 'HEAD', branch), statusOf(git, root)]);
      if (tips === `${base}\n${base}` && !status) {
        await this.#inTurn(() => removeWorktree(git, gitFolder, root, branch));
        return undefined;
      }
      const unadded = status
        .split('\n')
        .filter((line) => /^(?:\?\?|!!) /.test(line))
        .map((line) => ` ${line.slice(3)} (new)`);
      const diffstat = [
        await git(root, 'diff', `--stat-count=${MAX_LISTED_FILES}`, base),
        ...unadded.slice(0, MAX_LISTED_FILES),
      ]
        .filter(Boolean)
        .join('\n');
      // The agent may have gone to another branch, or to none.
      const current = (await git(root, 'branch', '--show-current')) || tips.split('\n')[0];
      return { path: root, branch: current ?? branch, base, missesChanges, diffstat };
    } catch (error) {
      return { path: root, branch, base, missesChanges, diffstat: `It could not be examined: ${messageOf(error)}` };
    }
  }

  /** No agent has been in it yet, so whatever a failure or a crash leaves of it can go. */
  async #checkOut({ root, cwd, branch, base, gitFolder }: Omit<Worktree, 'missesChanges'>): Promise<void> {
    const git = this.#git;
    const remove = (): Promise<void> =>
      this.#inTurn(() => removeWorktree(git, gitFolder, root, branch, '--force', '--force'));
    if (existsSync(root)) await remove();
    const flags = [...ADD_FLAGS, '--no-checkout', '--no-track'];
    await this.#inTurn(() => git(gitFolder, 'worktree', 'add', ...flags, '-b', branch, root, base));
    await git(root, 'reset', '--hard', '--quiet').catch(async (error) => {
      await remove();
      throw error;
    });
    mkdirSync(cwd, { recursive: true });
  }

  /** Git's list of worktrees and its configuration take one writer at a time. */
  #inTurn<T>(change: () => Promise<T>): Promise<T> {
    const result = this.#lastChange.then(change);
    this.#lastChange = result.catch(() => undefined);
    return result;
  }
}

/** Ignored files count too: an agent may have left its result in one. */
export function statusOf(git: Git, root: string): Promise<string> {
  return git(root, 'status', '--porcelain', '--ignored', '--untracked-files=normal');
}

export async function removeWorktree(
  git: Git,
  repository: string,
  root: string,
  branch: string,
  ...flags: string[]
): Promise<void> {
  await git(repository, 'worktree', 'remove', ...flags, root);
  await git(repository, 'update-ref', '-d', `refs/heads/${branch}`);
}
