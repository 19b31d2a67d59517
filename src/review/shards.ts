import { hash } from 'node:crypto';
import { ascending, sum } from 'd3-array';
import { type Part, partsOf } from './listing.ts';
import type { SourceFile } from './source-file.ts';

/** What one reviewer reads at once. */
export type Shard = Part[];

/** However small they are, more files than this get too little attention each. */
const MAX_FILES = 40;
const MIRRORED_FOLDER = /^(?:src|source|lib|include|main|tests?|specs?|__tests__)$/i;
const TEST_AFFIX = /^test_|[_-](?:test|spec)$|(?<=[a-z\d])(?:Tests?|Spec)$/;

/**
 * Cuts the files, in order of their subjects, at the weakest joint, and then each side again until it fits. A joint's
 * strength depends on names alone, so a file that is edited, added or removed moves no boundary far from itself.
 * Filling each shard in turn would give fewer of them, but one longer file would shift all that follow.
 */
export function shardsOf(files: SourceFile[], maxCharacters: number): Shard[] {
  const entries = files
    .map((file) => ({ file, subject: subjectOf(file.path) }))
    .sort((a, b) => ascending(a.subject.join('\0'), b.subject.join('\0')) || ascending(a.file.path, b.file.path))
    .flatMap(({ file, subject }) => partsOf(file, maxCharacters).map((part, piece) => ({ part, piece, subject })));
  const joints = entries.map(({ part, piece, subject }, index) => {
    const chance = Number.parseInt(hash('sha256', `${part.path} ${part.lines && piece}`).slice(0, 8), 16) / 2 ** 32;
    return sharedSteps(subject, entries[index - 1]?.subject ?? []) + chance;
  });

  function cut(from: number, to: number): Shard[] {
    const parts = to - from <= MAX_FILES ? entries.slice(from, to).map(({ part }) => part) : undefined;
    if (parts && (parts.length === 1 || charactersOf(parts) <= maxCharacters)) return [parts];
    let weakest = from + 1;
    for (let at = weakest; at < to; at++) if ((joints[at] ?? 0) < (joints[weakest] ?? 0)) weakest = at;
    return [...cut(from, weakest), ...cut(weakest, to)];
  }

  return entries.length > 0 ? cut(0, entries.length) : [];
}

export function charactersOf(shard: Shard): number {
  return sum(shard, ({ text }) => text.length);
}

/** A source file, its header and its tests have one subject: src/db/pool.ts and test/db/pool.test.ts are "db", "pool". */
function subjectOf(path: string): string[] {
  const folders = path.split('/');
  const stem = (folders.pop() ?? '').replace(/(?<=.)\..*$/s, '').replace(TEST_AFFIX, '');
  return [...folders.filter((folder) => !MIRRORED_FOLDER.test(folder)).map((folder) => `/${folder}`), stem];
}

function sharedSteps(subject: string[], other: string[]): number {
  const differing = subject.findIndex((step, index) => step !== other[index]);
  return differing === -1 ? subject.length : differing;
}
