import { listWorktrees, oneLine, plural, pruneWorktrees } from '../index.ts';
import { misuse } from './misuse.ts';

/** `troupe worktrees`. */
export async function worktreesCommand([action = 'list', ...rest]: string[]): Promise<number> {
  if (rest.length > 0 || !['list', 'prune'].includes(action)) throw misuse('Usage: troupe worktrees [list|prune]');
  const removed = action === 'prune' ? [`Removed ${plural((await pruneWorktrees()).length, 'worktree')}.`] : [];
  const rows = (await listWorktrees()).map(
    ({ branch, state, path }) => `${branch.padEnd(24)} ${state.padEnd(20)} ${oneLine(path)}`,
  );
  process.stdout.write(`${[...removed, ...rows].join('\n') || 'There are no worktrees.'}\n`);
  return 0;
}
