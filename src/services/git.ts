import type { Environment } from '../gateway/connections.ts';
import { guarded, runProcess } from './processes.ts';

const TIMEOUT_MS = 10 * 60_000;
const GIT = ['git', '--no-optional-locks', '-c', 'core.hooksPath=/dev/null', '-c', 'core.quotePath=false'];

export type Git = (cwd: string, ...args: string[]) => Promise<string>;

/**
 * Git is never interrupted, since that leaves lock files behind. The repository's hooks do not run: they belong to
 * people's checkouts. It rejects with git's own words.
 */
export function createGit(env: Environment): Git {
  const own = Object.fromEntries(
    Object.entries(env).filter(([name]) => !/^GIT_(?:DIR|WORK_TREE|INDEX_FILE)$/.test(name)),
  );
  return async (cwd, ...args) => {
    const argv = guarded([...GIT, ...args]);
    const { stdout, stderr, exitCode, stoppedFor } = await runProcess(argv, {
      cwd,
      env: own,
      timeoutMs: TIMEOUT_MS,
    });
    if (stoppedFor) throw new Error(`git ${args[0]} took too much ${stoppedFor}`);
    if (exitCode !== 0) throw new Error(stderr.trim().split('\n').at(-1) || `git ${args[0]} failed`);
    return stdout.trimEnd();
  };
}
