import { readdirSync, statSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { faultInGlob } from '../../machines/globs.ts';
import { messageOf } from '../../machines/text.ts';
import { TroupeError } from '../errors.ts';
import type { Environment } from '../gateway/connections.ts';
import { createGit } from './git.ts';

const MAX_ENTRIES = 1_000_000;
const LIST_IGNORED = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];

/**
 * The files that a shell would match, sorted and relative to `cwd`, less those that git ignores below the glob's
 * leading folders. Rejects with a `TroupeError` if there are none.
 */
export async function filesMatching(
  glob: string,
  { cwd = process.cwd(), env = {} }: { cwd?: string; env?: Environment } = {},
): Promise<string[]> {
  const refuse = (message: string): never => {
    throw new TroupeError('INVALID_TASK', message);
  };
  // A path that exists is meant as it stands, even one with "(group)" or "[id]" in it.
  if (kindOf(resolve(cwd, glob)) === 'file') return [relative(cwd, resolve(cwd, glob))];
  const fault = faultInGlob(glob);
  if (fault) refuse(fault);
  const steps = glob.split('/');
  const folderAt = (count: number): string => resolve(cwd, count > 0 ? `${steps.slice(0, count).join('/')}/` : '.');
  const count = steps.findLastIndex((_, index) => kindOf(folderAt(index)) === 'folder');
  const [folder, pattern] = [folderAt(count), steps.slice(count).join('/')];
  const { globMatcher } = await import('../../actors/glob-matcher.ts');
  const matches = globMatcher(pattern ? [pattern] : [], { posix: true, nonegate: true });
  // Outside a repository, git ignores nothing.
  const ignored = await createGit({ PATH: process.env.PATH, ...env })(folder, ...LIST_IGNORED).catch(() => '');
  const depth = pattern.includes('**') ? Infinity : steps.length - count;
  let names: string[] = [];
  try {
    names = filesIn(folder, depth, new Set(ignored.split('\0'))).filter((name) => matches(name));
  } catch (error) {
    refuse(`Not all files under ${folder} can be listed: ${messageOf(error)}`);
  }
  if (names.length > 0) return names.map((name) => relative(cwd, join(folder, name))).sort();
  return refuse(`No file matches "${glob}" in ${cwd}. Use ** for any depth; files that git ignores are left out.`);
}

/** A link to a file counts. A link to a folder is not followed. */
function filesIn(root: string, depth: number, ignored: Set<string>): string[] {
  const [files, folders] = [[] as string[], ['']];
  for (const folder of folders) {
    for (const entry of readdirSync(join(root, folder), { withFileTypes: true })) {
      const name = folder + entry.name + (entry.isDirectory() ? '/' : '');
      if (entry.name === '.git' || ignored.has(name)) continue;
      if (entry.isDirectory() && name.split('/').length <= depth) folders.push(name);
      else if (entry.isFile() || (entry.isSymbolicLink() && kindOf(join(root, name)) === 'file')) files.push(name);
    }
    if (files.length + folders.length > MAX_ENTRIES) throw new Error(`there are over ${MAX_ENTRIES}. Narrow the glob.`);
  }
  return files;
}

function kindOf(path: string): 'file' | 'folder' | undefined {
  try {
    const stats = statSync(path);
    return stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : undefined;
  } catch {
    return undefined;
  }
}
