import { readFileSync, statSync } from 'node:fs';

const MAX_FILE_BYTES = 2 ** 20;

/** Reads a file of the user's configuration, without its byte order mark. */
export function readText(path: string): string {
  const stats = statSync(path);
  if (!stats.isFile() || stats.size > MAX_FILE_BYTES) throw new Error('It must be a regular file of at most 1 MiB.');
  const text = new TextDecoder().decode(readFileSync(path));
  if (text.includes('\0')) throw new Error('It is UTF-16 or binary. Save it as UTF-8.');
  return text;
}
