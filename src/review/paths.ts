import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
}

/** For "a/b", these are "", "a" and "a/b". */
export function foldersOf(path: string): string[] {
  const steps = path.split('/');
  return ['', ...steps.map((_, index) => steps.slice(0, index + 1).join('/'))];
}

/** Also of a path that does not exist yet. */
export function realPathOf(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : join(realPathOf(dirname(path)), basename(path));
}
