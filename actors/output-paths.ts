// A saved output is named by its content. So the same output reads the same, and only those who were told a path know it.
import type { Hash } from 'node:crypto';
import type { AgentSpec } from '../machines/protocol.ts';

export function digestOf(): Hash {
  // Few threads need it.
  return process.getBuiltinModule('node:crypto').createHash('sha1');
}

export function outputPath({ outputsFolder, id }: Pick<AgentSpec, 'outputsFolder' | 'id'>, digest: Hash): string {
  return `${outputsFolder}/${id}/${digest.digest('hex').slice(0, 16)}.txt`;
}

export function isOutputPath(outputsFolder: string, path: unknown): boolean {
  if (typeof path !== 'string' || !path.startsWith(outputsFolder)) return false;
  return /^\/1(?:\.\d+)*\/[\da-f]{16}\.txt$/.test(path.slice(outputsFolder.length));
}
