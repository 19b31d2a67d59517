import { listWorktrees, pruneWorktrees, TroupeError } from '../index.ts';
import { oneLine, plural } from './terminal-text.ts';

/** `troupe worktrees`. */
export async function worktreesCommand([action = 'list', ...rest]: string[]): Promise<number> {
  if (rest.length > 0 || !['list', 'prune'].includes(action))
    throw new TroupeError('INVALID_OPTION', 'Usage: troupe worktrees [list|prune]');
  const removed = action === 'prune' ? [`Removed ${plural((await pruneWorktrees()).length, 'worktree')}.`] : [];
  const rows = (await listWorktrees()).map(
    ({ branch, state, path }) => `${branch.padEnd(24)} ${state.padEnd(20)} ${oneLine(path)}`,
  );
  process.stdout.write(`${[...removed, ...rows].join('\n') || 'There are no worktrees.'}\n`);
  return 0;
}
