// Which files a review covers, and why it leaves out the others.
import { existsSync, lstatSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import picomatch from 'picomatch';
import { filesMatching, isSecret } from '../index.ts';
import { type Base, findBase } from './base.ts';
import { type Change, changesSince } from './changes.ts';
import { type Environment, Repository, refusal } from './repository.ts';
import { OMISSIONS, type Omission, readSource, type SourceFile } from './source-file.ts';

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

export interface Scope {
  root: string;
  base: Base | null;
  files: SourceFile[];
  /** A path that ends in a slash is a whole folder. */
  leftOut: { path: string; reason: Omission }[];
  unreadable: { path: string; reason: string }[];
  /** All that git tracks, reviewed or not. Null in a plain folder. */
  tracked: string[] | null;
}

interface Place {
  cwd: string;
  env: Environment;
  /** The review's own files and folders, in case they lie among the code. */
  outputs: string[];
}

/** A review holds all of its code in memory, several times over. */
const MAX_CHARACTERS = 25_000_000;
/** A line of a report in JSON, in SARIF, or in text or Markdown. */
const REPORT_LINE =
  /^(?:\{"status":"\w+","simulated":| {10}"name": "Troupe(?: \(simulated\))?",$|.* · \d+ shards? · \d+ new answers? |Nothing to review: no )/;

export async function findScope(options: ScopeOptions, place: Place): Promise<Scope> {
  const { cwd, env } = place;
  const targets = (await Promise.all((options.paths ?? []).map((path) => locate(path, place)))).flat();
  const [first = cwd] = targets;
  const repository = await Repository.open(lstatSync(first).isDirectory() ? first : dirname(first), cwd, env);
  try {
    const stray = targets.find((target) => !isWithin(target, repository.root));
    if (stray) throw refusal(`${stray} is outside ${repository.root}. Review it from its own folder.`);
    const isDiff = options.base !== undefined || targets.length === 0;
    const base = isDiff ? await findBase(repository, options.base, env.GITHUB_BASE_REF) : null;
    const scope = await sortFiles(repository, base, targets, exclusionOf(options, place, repository.root));
    if (isDiff || scope.files.length + scope.unreadable.length > 0) return scope;
    const reasons = [...new Set(scope.leftOut.map(({ reason }) => OMISSIONS[reason]))];
    const why = reasons.length > 0 ? `all of it is ${reasons.join(', or ')}` : 'it holds no files';
    throw refusal(`There is nothing to review in ${options.paths?.slice(0, 5).join(', ')}: ${why}.`);
  } finally {
    repository.close();
  }
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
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
  const globs = exclude
    .map((glob) => glob.replace(/\/+$/, ''))
    .map((glob) => (glob.includes('/') ? glob.replace(/^\.?\//, '') : `**/${glob}`));
  // A name such as "[id]" is meant as it stands, too.
  const matches = picomatch(
    globs.flatMap((glob) => [glob, `${glob}/**`]),
    { dot: true, nonegate: true },
  );
  return (path) =>
    matches(path) ||
    mayRead?.(join(root, path)) === false ||
    globs.some((glob) => isWithin(path, glob)) ||
    outputs.some((output) => isWithin(join(root, path), output));
}

async function sortFiles(
  repository: Repository,
  base: Base | null,
  targets: string[],
  isExcluded: (path: string) => boolean,
): Promise<Scope> {
  const { root } = repository;
  const [tagged, untracked, ignored, changes] = await Promise.all([
    repository.list(['ls-files', '-t']),
    repository.list(['ls-files', '--others', '--exclude-standard']),
    repository.list(['ls-files', '--others', '--exclude-standard', '--ignored', '--directory']),
    base && changesSince(repository, base.commit),
  ]);
  const tracked = tagged.map((entry) => entry.slice(2));
  const sparse = new Set(tracked.filter((_, index) => tagged[index]?.startsWith('S')));
  const wanted = new Set(targets.length > 0 ? targets.map((target) => relative(root, target)) : ['']);
  const isWanted = (path: string): boolean => foldersOf(path).some((folder) => wanted.has(folder));
  const holdsWanted = new Set([...wanted].flatMap(foldersOf).map((folder) => `${folder}/`));
  const paths = [...new Set([...(changes?.keys() ?? tracked), ...untracked])].filter(isWanted).sort();
  const generated = await generatedByAttribute(repository, paths);
  const isUntracked = new Set(untracked);
  const scope: Scope = {
    root,
    base,
    files: [],
    leftOut: [],
    unreadable: [],
    tracked: repository.isPlainFolder ? null : tracked,
  };
  let characters = 0;
  for (const path of paths) {
    const reading = isExcluded(path)
      ? { omission: 'excluded' as const }
      : readSource(root, path.replace(/\/$/, ''), generated.get(path));
    const change: Change | undefined = changes ? (isUntracked.has(path) ? {} : changes.get(path)) : undefined;
    if ('fault' in reading) scope.unreadable.push({ path, reason: reading.fault });
    else if ('omission' in reading && reading.omission === 'deleted' && sparse.has(path))
      scope.unreadable.push({ path, reason: 'It is outside the sparse checkout. Check it out, or --exclude it.' });
    else if ('omission' in reading) scope.leftOut.push({ path, reason: reading.omission });
    else if (reading.lines.length === 0) scope.leftOut.push({ path, reason: 'empty' });
    else if (change?.hunks?.length === 0) scope.leftOut.push({ path, reason: 'moved' });
    else if (isUntracked.has(path) && isReport(path, reading.lines)) scope.leftOut.push({ path, reason: 'report' });
    else {
      // The lines that a file lost are those of its old name, which may be one that must not be sent.
      const old = change?.renamedFrom;
      const isAllNew = reading.isOneLineToGit || (old !== undefined && (isSecret(old) || isExcluded(old)));
      scope.files.push({ path, lines: reading.lines, change: change && isAllNew ? {} : change });
      characters += reading.lines.reduce((sum, line) => sum + line.length + 1, 0);
    }
    if (characters > MAX_CHARACTERS) throw refusal('There is over 25 MB of code. Name fewer paths, or --exclude some.');
  }
  for (const path of ignored)
    if (isWanted(path) || holdsWanted.has(path)) scope.leftOut.push({ path, reason: 'ignored' });
  return scope;
}

function isReport(path: string, lines: string[]): boolean {
  return /\.(?:sarif|json|md|txt)$/i.test(path) && lines.some((line) => REPORT_LINE.test(line));
}

/** For "a/b", these are "", "a" and "a/b". */
function foldersOf(path: string): string[] {
  const steps = path.split('/');
  return ['', ...steps.map((_, index) => steps.slice(0, index + 1).join('/'))];
}

/** By GitHub's two attributes. A file that has neither is absent. */
async function generatedByAttribute(repository: Repository, paths: string[]): Promise<Map<string, boolean>> {
  const input = paths.map((path) => `${path}\0`).join('');
  const fields = await repository.list(['check-attr', '--stdin', 'linguist-generated', 'linguist-vendored'], input);
  const generated = new Map<string, boolean>();
  for (let index = 0; index < fields.length; index += 3) {
    const [path = '', , value] = fields.slice(index, index + 3);
    if (value !== 'unspecified') generated.set(path, generated.get(path) || value === 'set' || value === 'true');
  }
  return generated;
}

/** Also of a path that does not exist yet. */
export function realPathOf(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : join(realPathOf(dirname(path)), basename(path));
}
