import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf, TroupeError } from '../index.ts';

/** Before the work, so that none is lost to a wrong path. */
export function checkWritable(flag: string, path: string): void {
  try {
    if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) throw new Error('it is a folder');
    accessSync(existsSync(path) ? path : dirname(path), constants.W_OK);
  } catch (error) {
    throw new TroupeError('INVALID_OPTION', `${flag} ${path} cannot be written: ${messageOf(error)}`);
  }
}
