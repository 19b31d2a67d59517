// A saved output is named by its content. So the same output reads the same, and only those who were told a path know it.
import type { Hash } from 'node:crypto';
import type { AgentSpec } from '../machines/protocol.ts';

const MAX_NAME_CHARACTERS = 200;

/** The id of a very deep agent is too long for a file's name. */
export function fileNameOf(id: string): string {
  return id.length > MAX_NAME_CHARACTERS ? digestOf().update(id).digest('hex') : id;
}

export function digestOf(): Hash {
  // Few threads need it.
  return process.getBuiltinModule('node:crypto').createHash('sha1');
}

export function outputPath({ outputsFolder, id }: Pick<AgentSpec, 'outputsFolder' | 'id'>, digest: Hash): string {
  return `${outputsFolder}/${fileNameOf(id)}/${digest.digest('hex').slice(0, 16)}.txt`;
}

export function isOutputPath(outputsFolder: string, path: unknown): boolean {
  if (typeof path !== 'string' || !path.startsWith(outputsFolder)) return false;
  return /^\/(?:1(?:\.\d+)*|[\da-f]{40})\/[\da-f]{16}\.txt$/.test(path.slice(outputsFolder.length));
}
