// Sorts the files that were asked for: to be reviewed, rightly left out, or unreadable.
import { relative } from 'node:path';
import { sum } from 'd3-array';
import { isSecret } from '../index.ts';
import type { Base } from './base.ts';
import { type Change, changesSince } from './changes.ts';
import { foldersOf } from './paths.ts';
import { type Repository, refusal } from './repository.ts';
import { type Omission, readSource, type SourceFile } from './source-file.ts';

export interface Inventory {
  files: SourceFile[];
  /** A path that ends in a slash is a whole folder. */
  leftOut: { path: string; reason: Omission }[];
  unreadable: { path: string; reason: string }[];
  /** All that git tracks, reviewed or not. Null in a plain folder. */
  tracked: string[] | null;
}

/** A review holds all of its code in memory, several times over. */
const MOST = { files: 100_000, lines: 2_000_000, characters: 25_000_000 };
const SPARSE = 'It is outside the sparse checkout. Check it out, or --exclude it.';
/** A line of a report in JSON, in SARIF, or in text or Markdown. */
const REPORT_LINE =
  /^(?:\{"status":"\w+","simulated":| {10}"name": "Troupe(?: \(simulated\))?",$|.* · \d+ shards? · \d+ new answers? |Nothing to review: no )/;

/** `targets` are full paths. With none, it takes the whole repository. */
export async function takeInventory(
  repository: Repository,
  base: Base | null,
  targets: string[],
  isExcluded: (path: string) => boolean,
): Promise<Inventory> {
  const { root } = repository;
  const [{ tracked, sparse, untracked, ignored }, changes] = await Promise.all([
    listFiles(repository),
    base && changesSince(repository, base.commit),
  ]);
  const wanted = new Set(targets.length > 0 ? targets.map((target) => relative(root, target)) : ['']);
  const isWanted = (path: string): boolean => foldersOf(path).some((folder) => wanted.has(folder));
  const paths = [...new Set([...(changes?.keys() ?? tracked), ...untracked])].filter(isWanted).sort();
  const included = new Set(paths.filter((path) => !isExcluded(path)));
  if (included.size > MOST.files) throw tooMuch('There are over 100,000 files');
  const generated = await generatedByAttribute(repository, [...included]);

  function sort(path: string): SourceFile | { omission: Omission } | { fault: string } {
    if (!included.has(path)) return { omission: 'excluded' };
    const source = readSource(root, path.replace(/\/$/, ''), generated.get(path));
    if ('omission' in source && source.omission === 'deleted' && sparse.has(path)) return { fault: SPARSE };
    if (!('lines' in source)) return source;
    const change: Change | undefined = changes && untracked.has(path) ? {} : changes?.get(path)?.();
    if (change?.hunks?.length === 0) return { omission: 'moved' };
    if (untracked.has(path) && isReport(path, source.lines)) return { omission: 'report' };
    // The lines that a file lost are those of its old name, which may be one that must not be sent.
    const old = change?.renamedFrom;
    const isAllNew = source.isOneLineToGit || (old !== undefined && (isSecret(old) || isExcluded(old)));
    return { path, lines: source.lines, change: change && isAllNew ? {} : change };
  }

  const { files, leftOut, unreadable }: Omit<Inventory, 'tracked'> = { files: [], leftOut: [], unreadable: [] };
  const size = { lines: 0, characters: 0 };
  for (const path of paths) {
    const sorted = sort(path);
    if ('fault' in sorted) unreadable.push({ path, reason: sorted.fault });
    else if ('omission' in sorted) leftOut.push({ path, reason: sorted.omission });
    else files.push(counted(sorted, size));
  }
  const holdsWanted = new Set([...wanted].flatMap(foldersOf).map((folder) => `${folder}/`));
  for (const path of ignored) if (isWanted(path) || holdsWanted.has(path)) leftOut.push({ path, reason: 'ignored' });
  return { files, leftOut, unreadable, tracked: repository.isPlainFolder ? null : tracked };
}

async function listFiles(
  repository: Repository,
): Promise<{ tracked: string[]; sparse: Set<string>; untracked: Set<string>; ignored: string[] }> {
  const [tagged, untracked, ignored] = await Promise.all([
    repository.list(['ls-files', '-t']),
    repository.list(['ls-files', '--others', '--exclude-standard']),
    repository.list(['ls-files', '--others', '--exclude-standard', '--ignored', '--directory']),
  ]);
  const tracked = tagged.map((entry) => entry.slice(2));
  const sparse = new Set(tracked.filter((_, index) => tagged[index]?.startsWith('S')));
  return { tracked, sparse, untracked: new Set(untracked), ignored };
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

function isReport(path: string, lines: string[]): boolean {
  return /\.(?:sarif|json|md|txt)$/i.test(path) && lines.some((line) => REPORT_LINE.test(line));
}

/** Adds a file to `size`, with the lines that it lost, and refuses the one that passes a limit. */
function counted(file: SourceFile, size: { lines: number; characters: number }): SourceFile {
  for (const lines of [file.lines, ...(file.change?.hunks ?? []).map(({ removed }) => removed)]) {
    size.lines += lines.length;
    size.characters += sum(lines, (line) => line.length + 1);
  }
  if (size.characters > MOST.characters) throw tooMuch('There is over 25 MB of code');
  if (size.lines > MOST.lines) throw tooMuch('There are over 2 million lines of code');
  return file;
}

function tooMuch(what: string): Error {
  return refusal(`${what}. Name fewer paths, or --exclude some.`);
}
