import { isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';
import { fileVersion } from './file-version.ts';
import type { ToolContext } from './tool.ts';

const MAX_FILE_MIB = 16;
const CHANGED = 'has changed since you read it, perhaps by another agent. Read it again, then redo your change.';

/** Synchronous on purpose: the size is bounded, and the thread pool for file calls is shared by every agent. */
export function readTextFile(path: string): Buffer {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new Error(`${path} does not exist. Use Glob to find the file.`);
  if (stats.isDirectory()) throw new Error(`${path} is a folder. Use Glob to list it.`);
  if (!stats.isFile()) throw new Error(`${path} is a device, pipe or socket, not a regular file.`);
  if (stats.size > MAX_FILE_MIB * 2 ** 20) {
    throw new Error(
      `${path} is too large: ${stats.size} bytes, over the limit of ${MAX_FILE_MIB} MiB. Use Grep on it.`,
    );
  }
  const bytes = readFileSync(path);
  if (bytes.includes(0)) throw new Error(`${path} is binary or UTF-16, and only UTF-8 text can be read. Skip it.`);
  return bytes;
}

/** The text of a file that this agent has read, and that nobody has changed since. */
export function textAsSeen({ path, seenFiles }: ToolContext): string {
  const bytes = readTextFile(path);
  if (!seenFiles.has(path)) throw new Error(`Read ${path} before you change it.`);
  if (seenFiles.get(path) !== fileVersion(bytes)) throw new Error(`${path} ${CHANGED}`);
  if (!isUtf8(bytes)) throw new Error(`${path} is not valid UTF-8, and changing it would damage it. Tell the user.`);
  return bytes.toString();
}

export function checkSize(bytes: number): void {
  if (bytes > MAX_FILE_MIB * 2 ** 20) throw new Error(`The file would grow past the limit of ${MAX_FILE_MIB} MiB.`);
}

/** The host checks and writes in one step, so of two agents that change one file at once, one is refused. */
export async function saveFile({ path, seenFiles, host }: ToolContext, content: string, isNew: boolean): Promise<void> {
  checkSize(Buffer.byteLength(content));
  const version = isNew ? null : (seenFiles.get(path) ?? null);
  if (!(await host.ask('write', { path, content, version }))) throw new Error(`${path} ${CHANGED}`);
  seenFiles.set(path, fileVersion(content));
}
