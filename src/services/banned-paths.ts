// A sandbox takes paths, not patterns. This finds what the patterns stand for just now.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import picomatch from 'picomatch';
import { inMainTree, withinProject } from '../../actors/paths.ts';
import { pathJudge } from '../../actors/scopes.ts';
import type { AgentSpec } from '../../machines/protocol.ts';
import { isSecret, SECRET_NAMES } from '../../machines/sensitive-paths.ts';
import type { Scope } from '../../machines/tool-filters.ts';
import { runRipgrep } from './ripgrep.ts';
import type { Banned } from './sandbox-programs.ts';

export interface BanSearch extends Pick<AgentSpec, 'cwd' | 'scopeRoot' | 'worktree'> {
  /** The folder to search. Outside it, only a path that a rule spells out is found. */
  top: string;
  bans: Scope[];
  withSecrets: boolean;
}

const MAX_PATHS = 500;
const LIST_ALL = ['--files', '--null', '--hidden', '--no-ignore'];
const TOO_MANY = `Secrets and path rules cover over ${MAX_PATHS} files, or the project is too large to find them in, so no command can run. \
Use other tools, and tell the user that a rule on a whole folder counts as one file.`;

export async function findBanned(search: BanSearch): Promise<Banned> {
  const { cwd, top, bans, withSecrets, scopeRoot, worktree } = search;
  const judge = await pathJudge(bans, scopeRoot);
  const isBanned = (path: string): boolean => judge(inMainTree(worktree, path)) !== 'allow';
  const canHide = (path: string): boolean =>
    withinProject(path, cwd) === null && isBanned(path) && (!bans.some(hasExemption) || !isFolder(path));

  const specifiers = bans.flatMap(({ exceptions }) =>
    exceptions.flatMap(({ specifier, verdict }) => (verdict === 'allow' ? [] : specifier)),
  );
  const baseOf = (specifier: string): string =>
    resolve(scopeRoot, picomatch.scan(specifier.replace(/^\//, ''), { unescape: true }).base);
  const mainTop = inMainTree(worktree, top);
  const mayMatchInside = (specifier: string): boolean =>
    !specifier.includes('/') ||
    withinProject(mainTop, baseOf(specifier)) !== null ||
    withinProject(baseOf(specifier), mainTop) !== null;
  const globs = [...(withSecrets ? SECRET_NAMES : []), ...specifiers.filter(mayMatchInside).flatMap(widerGlobs)];

  const named = specifiers.map(baseOf).filter((path) => existsSync(path) && canHide(path));
  const found = new Set(named.map((path) => realpathSync.native(path)));
  const isCovered = (path: string): boolean => path !== '/' && (found.has(dirname(path)) || isCovered(dirname(path)));
  const widest = (path: string): string => (canHide(dirname(path)) ? widest(dirname(path)) : path);
  for (const file of await listFiles(top, globs)) {
    if (!isCovered(file) && (isBanned(file) || (withSecrets && isSecret(file)))) found.add(widest(file));
    if (found.size > MAX_PATHS) throw new Error(TOO_MANY);
  }
  const paths = [...found].filter((path) => !isCovered(path));
  return { files: paths.filter((path) => !isFolder(path)), folders: paths.filter(isFolder) };
}

/** A later rule can let through a part of a banned folder, which then cannot be hidden whole. */
function hasExemption({ exceptions }: Scope): boolean {
  return exceptions.some(
    ({ verdict }, index) => verdict === 'allow' && (exceptions[index - 1]?.verdict ?? verdict) !== verdict,
  );
}

/** Globs for ripgrep that match at least what a specifier does. Only the plainest syntax means the same to both. */
function widerGlobs(specifier: string): string[] {
  const name = specifier.split('/').findLast((step) => !/^\**$/.test(step)) ?? '';
  return /^(?!\.+$|.*\*\*)[\w.*-]+$/.test(name) && !specifier.startsWith('!') ? [name, `**/${name}/**`] : ['*'];
}

async function listFiles(top: string, globs: string[]): Promise<string[]> {
  if (globs.length === 0) return [];
  const args = [...LIST_ALL, ...globs.map((glob) => `--iglob=${glob}`), '--iglob=!node_modules', '--iglob=!.git'];
  const { stdout, stoppedFor } = await runRipgrep(args, { cwd: top, env: {} });
  if (stoppedFor) throw new Error(TOO_MANY);
  return stdout
    .split('\0')
    .slice(0, -1)
    .map((path) => join(top, path));
}

function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}
