// Which repository, base and paths a review is about.
import { lstatSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import picomatch from 'picomatch';
// biome-ignore lint/style/noRestrictedImports: in the public API, it would load at every start.
import { globMatcher } from '../../actors/glob-matcher.ts';
import { faultInGlob, filesMatching } from '../index.ts';
import { type Base, findBase } from './base.ts';
import { type Inventory, takeInventory } from './inventory.ts';
import { isWithin } from './paths.ts';
import { type Environment, Repository, refusal } from './repository.ts';
import { OMISSIONS } from './source-file.ts';

export interface ScopeOptions {
  /** Files, folders or globs. With `base`, only their changes are reviewed. */
  paths?: string[];
  /** A branch, tag or commit. With neither this nor `paths`, it is the default branch. */
  base?: string;
  /** Globs of files to leave out, from the root of the repository. One without a slash matches at any depth. */
  exclude?: string[];
  /** Gets each file's absolute path. One that it refuses is excluded. */
  mayRead?(path: string): boolean;
}

export interface Scope extends Inventory {
  root: string;
  base: Base | null;
}

interface Place {
  cwd: string;
  env: Environment;
  /** The review's own files and folders, in case they lie among the code. */
  outputs: string[];
}

export async function findScope(options: ScopeOptions, place: Place): Promise<Scope> {
  const { cwd, env } = place;
  const targets = (await Promise.all((options.paths ?? []).map((path) => locate(path, place)))).flat();
  const [first = cwd] = targets;
  const repository = await Repository.open(lstatSync(first).isDirectory() ? first : dirname(first), cwd, env);
  const { root } = repository;
  try {
    const stray = targets.find((target) => !isWithin(target, root));
    if (stray) throw refusal(`${stray} is outside ${root}. Review it from its own folder.`);
    const isDiff = options.base !== undefined || targets.length === 0;
    const base = isDiff ? await findBase(repository, options.base, env.GITHUB_BASE_REF) : null;
    const scope = {
      root,
      base,
      ...(await takeInventory(repository, base, targets, exclusionOf(options, place, root))),
    };
    if (isDiff || scope.files.length + scope.unreadable.length > 0) return scope;
    const reasons = [...new Set(scope.leftOut.map(({ reason }) => OMISSIONS[reason]))];
    const why = reasons.length > 0 ? `all of it is ${reasons.join(', or ')}` : 'it holds no files';
    throw refusal(`There is nothing to review in ${options.paths?.slice(0, 5).join(', ')}: ${why}.`);
  } finally {
    repository.close();
  }
}

/** Full paths. A link that is named stays a link. */
async function locate(path: string, { cwd, env }: Place): Promise<string[]> {
  if (!path) throw refusal('A path is empty.');
  const exists = lstatSync(resolve(cwd, path), { throwIfNoEntry: false });
  if (!exists && !picomatch.scan(path).isGlob)
    throw refusal(`${path} does not exist. To review what has changed since a branch or commit, use --diff.`);
  const found = exists ? [path] : await filesMatching(path, { cwd, env: { HOME: env.HOME } });
  return found
    .map((each) => resolve(cwd, each))
    .map((full) => join(realpathSync.native(dirname(full)), basename(full)));
}

function exclusionOf(
  { exclude = [], mayRead }: ScopeOptions,
  { outputs }: Place,
  root: string,
): (path: string) => boolean {
  if (exclude.some((glob) => /^\.?\/*$/.test(glob))) throw refusal('An excluded glob is empty.');
  const fault = exclude.map(faultInGlob).find(Boolean);
  if (fault) throw refusal(fault);
  const globs = exclude
    .map((glob) => glob.replace(/\/+$/, ''))
    .map((glob) => (glob.includes('/') ? glob.replace(/^\.?\//, '') : `**/${glob}`));
  // A name such as "[id]" is meant as it stands, too.
  const matches = globMatcher(
    globs.flatMap((glob) => [glob, `${glob}/**`]),
    { dot: true, nonegate: true },
  );
  return (path) =>
    matches(path) ||
    mayRead?.(join(root, path)) === false ||
    globs.some((glob) => isWithin(path, glob)) ||
    outputs.some((output) => isWithin(join(root, path), output));
}
