import type { Repository } from './repository.ts';

/** The lines `removed` stood before the line `start`, where `added` lines now are. */
interface Hunk {
  start: number;
  added: number;
  removed: string[];
}

export interface Change {
  /** Absent when git has no lines to show, as for a file that it does not track. All of it is then new. */
  hunks?: Hunk[];
  renamedFrom?: string;
}

/** Each overrides a setting of the user's that would change the output, or run a program. */
const DIFF = ['diff', '--find-renames', '--no-ext-diff', '--no-textconv', '--no-color', '--submodule=short'];
const PATCH = ['--unified=0', '--inter-hunk-context=0', '--src-prefix=a/', '--dst-prefix=b/', '--diff-filter=d'];
const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', t: '\t', n: '\n', v: '\v', f: '\f', r: '\r' };

/** The tracked files that differ between a commit and the working tree. Each change is read when it is asked for. */
export async function changesSince(repository: Repository, commit: string): Promise<Map<string, () => Change>> {
  const [counts, patch] = await Promise.all([
    repository.list([...DIFF, '--numstat', commit, '--']),
    repository.git([...DIFF, ...PATCH, commit, '--']),
  ]);
  const patches = new Map(patch.split('\ndiff --git ').map((text) => [presentPathIn(text), text]));
  const changes = new Map<string, () => Change>();
  const fields = counts.values();
  for (const field of fields) {
    const [, added, removed, named] = /^(\S+)\t(\S+)\t(.*)$/s.exec(field) ?? [];
    // The two paths of a rename follow in fields of their own.
    const renamedFrom: string | undefined = named ? undefined : fields.next().value;
    const path: string = named || (fields.next().value ?? '');
    const text = added === '0' && removed === '0' ? '' : patches.get(path);
    changes.set(path, () => ({ renamedFrom, hunks: text?.split('\n@@ ').slice(1).map(hunkOf) }));
  }
  return changes;
}

function presentPathIn(patch: string): string {
  return unquoted(/\n\+\+\+ ([^\t\n]*)/.exec(patch)?.[1] ?? '').slice('b/'.length);
}

function hunkOf(text: string): Hunk {
  const [range = '', ...lines] = text.split('\n');
  const [, start = '', added = '1'] = /\+(\d+)(?:,(\d+))?/.exec(range) ?? [];
  const removed = lines.filter((line) => line.startsWith('-')).map((line) => line.slice(1).replace(/\r$/, ''));
  // Where nothing was added, git names the line before.
  return { start: Number(start) + Number(added === '0'), added: Number(added), removed };
}

function unquoted(name: string): string {
  if (!name.startsWith('"')) return name;
  return name
    .slice(1, -1)
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
}
