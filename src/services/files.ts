import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileVersion } from '../../actors/file-version.ts';

/**
 * Writes a file only if it is still at `version`, where null means absent. It is synchronous so that no other agent's
 * write can fall between the check and the write, and on the host so that a killed thread leaves no half-written file.
 */
export function writeIfUnchanged(path: string, content: string, version: string | null): boolean {
  const current = existsSync(path) ? fileVersion(readFileSync(path)) : null;
  if (current !== version) return false;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return true;
}
