import { accessSync, constants, existsSync, lstatSync, realpathSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { reasonOf } from '../presentation/phrases.ts';
import { misuse } from './misuse.ts';

/** Before the work, so that none is lost to a wrong path. */
export function checkWritable(flag: string, path: string): void {
  try {
    const link = stepsTo(path).find((step) => isLink(step) && (step === path || isInProject(dirname(step))));
    if (link) throw new Error(`${link} is a symbolic link. Name the place that it leads to, if you mean that`);
    if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) throw new Error('it is a folder');
    accessSync(existsSync(path) ? path : dirname(path), constants.W_OK);
  } catch (error) {
    throw misuse(`${flag} ${path} cannot be written: ${reasonOf(error)}.`);
  }
}

/** The path and each folder in it. */
function stepsTo(path: string): string[] {
  return dirname(path) === path ? [path] : [path, ...stepsTo(dirname(path))];
}

function isLink(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;
}

/** A link there may be a stranger's, and lead to any file of the user's. One such as macOS's /tmp is not. */
function isInProject(folder: string): boolean {
  return stepsTo(realpathSync.native(folder)).some((step) => step === process.cwd() || existsSync(join(step, '.git')));
}
