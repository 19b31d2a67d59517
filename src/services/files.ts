import {
  closeSync,
  existsSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { fileVersion } from '../../actors/file-version.ts';

/**
 * Writes a file only if it is still at `version`, where null means absent. It is synchronous so that no other agent's
 * write can fall between the check and the write, and on the host so that a killed thread leaves no half-written file.
 */
export function writeIfUnchanged(path: string, content: string, version: string | null): boolean {
  const current = existsSync(path) ? fileVersion(readFileSync(path)) : null;
  if (current !== version) return false;
  writeWhole(path, content);
  return true;
}

/**
 * Writes all of `content`, or throws and leaves the file as it was. It writes in place, since a draft that is renamed
 * would lose the file's hard links, owner and access lists. `mode` is for a new file.
 */
export function writeWhole(path: string, content: string, mode?: number): void {
  if (!existsSync(path)) {
    create(path, content, mode);
    return;
  }
  const file = openSync(path, 'r+');
  try {
    overwrite(file, readFileSync(file), Buffer.from(content));
  } finally {
    closeSync(file);
  }
}

function create(path: string, content: string, mode?: number): void {
  mkdirSync(dirname(path), { recursive: true });
  try {
    writeFileSync(path, content, { mode });
  } catch (error) {
    if (existsSync(path)) rmSync(realpathSync(path));
    throw error;
  }
}

function overwrite(file: number, old: Buffer, bytes: Buffer): void {
  const shared = Math.min(old.length, bytes.length);
  let [end, replaced] = [shared, 0];
  try {
    // What needs new room goes first, so a full disk shows before an old byte is touched.
    while (end < bytes.length) end += writeSync(file, bytes, end, bytes.length - end, end);
    while (replaced < shared) replaced += writeSync(file, bytes, replaced, shared - replaced, replaced);
    ftruncateSync(file, bytes.length);
  } catch (error) {
    ftruncateSync(file, old.length);
    for (let done = 0; done < replaced; ) done += writeSync(file, old, done, replaced - done, done);
    throw error;
  }
}
