import { hash, randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
import { dirname } from 'node:path';
import { foldersOf } from './paths.ts';

/** A stamp for each file that a search can reach. It changes whenever the file does, and needs no file to be read. */
export class Snapshot {
  readonly id: string;
  readonly stamps: ReadonlySet<string>;
  readonly #byFile: Map<string, string>;
  readonly #folders: Set<string>;

  /** `files` are full paths. */
  constructor(files: string[]) {
    this.#byFile = new Map(files.toSorted().map((file) => [file, stampOf(file)]));
    this.#folders = new Set([...new Set(files.map(dirname))].flatMap(foldersOf));
    this.stamps = new Set(this.#byFile.values());
    this.id = hash('sha256', [...this.stamps].join());
  }

  /** Not a path that git ignores, or that leads through a link. */
  covers(path: string): boolean {
    return this.#folders.has(path) || this.#byFile.has(path);
  }

  /** A file that it lacks has a stamp that no snapshot holds. */
  stampOf(file: string): string {
    return this.#byFile.get(file) ?? '';
  }

  /** The files that are new, or have been written, since a snapshot with these stamps. */
  changedSince(stamps: string[]): string[] {
    const earlier = new Set(stamps);
    return [...this.#byFile].flatMap(([file, stamp]) => (earlier.has(stamp) ? [] : file));
  }
}

function stampOf(file: string): string {
  try {
    const { ino, size, mtimeMs, ctimeMs } = statSync(file);
    return hash('sha256', `${file} ${ino} ${size} ${mtimeMs} ${ctimeMs}`, 'base64').slice(0, 10);
  } catch {
    // It counts as changed.
    return randomUUID();
  }
}
