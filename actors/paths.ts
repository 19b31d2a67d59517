import { lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve, sep } from 'node:path';
import type { AgentSpec } from '../machines/protocol.ts';

export interface Location {
  /** Absolute, with links resolved. */
  path: string;
  /** Relative to the project, or null when it lies outside. */
  inProject: string | null;
}

/** Finds where a path really leads, so that a link cannot carry a call out of the project unseen. */
export function locate(cwd: string, given: string | undefined): Location {
  if (given === undefined) return { path: cwd, inProject: '' };
  const path = resolveLinks(resolve(cwd, given));
  return { path, inProject: withinProject(cwd, path) };
}

/** Both paths must be absolute and normalised. */
export function withinProject(cwd: string, path: string): string | null {
  const folder = cwd.endsWith(sep) ? cwd : cwd + sep;
  if (path.startsWith(folder)) return path.slice(folder.length);
  return path === cwd ? '' : null;
}

/** Rules are written for the main tree, and hold for a worktree's copy of it. */
export function inMainTree(worktree: AgentSpec['worktree'], path: string): string {
  const inside = worktree ? withinProject(worktree.root, path) : null;
  return worktree && inside !== null ? join(worktree.mainRoot, inside) : path;
}

/** Unlike realpath, it also resolves a path that does not exist yet, and a link to one. */
function resolveLinks(path: string): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT' || dirname(path) === path) throw error;
  }
  const folder = resolveLinks(dirname(path));
  const entry = join(folder, basename(path));
  if (!lstatSync(entry, { throwIfNoEntry: false })?.isSymbolicLink()) return entry;
  // Not joined with resolve(): that would fold a ".." in the link before the links ahead of it are followed.
  const target = readlinkSync(entry);
  return resolveLinks(isAbsolute(target) ? target : `${folder}${sep}${target}`);
}
