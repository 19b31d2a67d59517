import { existsSync, readdirSync, realpathSync, type Stats, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { FileError } from './definition.ts';

const MAX_DEPTH = 8;
const MAX_ENTRIES = 20_000;
const PASSED_OVER = /^(?:\.|node_modules$)/;

/** Looks at files, and remembers what it saw, so that it can later tell cheaply whether any of it has changed. */
export class Disk {
  readonly #seen = new Map<string, { stats: Stats | undefined; signature: string }>();
  readonly #realPaths = new Map<string, string | undefined>();

  /** Undefined for anything that is missing, a broken link included. */
  stat(path: string): Stats | undefined {
    const known = this.#seen.get(path);
    if (known) return known.stats;
    const stats = statOf(path);
    this.#seen.set(path, { stats, signature: signatureOf(stats) });
    return stats;
  }

  /** Where a path led, through any links, when it was first looked at. Undefined if that was nowhere. */
  realPath(path: string): string | undefined {
    if (!this.#realPaths.has(path)) this.#realPaths.set(path, existsSync(path) ? realpathSync.native(path) : undefined);
    return this.#realPaths.get(path);
  }

  /** Goes down step by step, so that one missing folder is all there is to watch for the many paths under it. */
  find(base: string, path: string): string | undefined {
    let reached = base;
    for (const step of path.split('/')) {
      reached = join(reached, step);
      if (!this.stat(reached)) return undefined;
    }
    return reached;
  }

  /** The files under a folder, as sorted relative paths. It follows links, each folder once. */
  filesIn(folder: string): string[] {
    const visited = new Set<string>();
    let entries = 0;
    const walk = (path: string, name: string, depth: number): string[] => {
      const stats = this.stat(path);
      if (!stats?.isDirectory()) return stats ? [name] : [];
      const real = this.realPath(path);
      if (!real || depth > MAX_DEPTH || visited.has(real)) return [];
      visited.add(real);
      const found = readdirSync(real, { withFileTypes: true }).filter(({ name }) => !PASSED_OVER.test(name));
      entries += found.length;
      if (entries > MAX_ENTRIES) throw new FileError(`The folder holds over ${MAX_ENTRIES} entries.`);
      return found
        .sort((a, b) => (a.name < b.name ? -1 : 1))
        .flatMap((entry) => {
          const inner = join(path, entry.name);
          // Asking the system would cost a call for each step of each path.
          if (!entry.isSymbolicLink()) this.#realPaths.set(inner, join(real, entry.name));
          return walk(inner, posix.join(name, entry.name), depth + 1);
        });
    };
    if (this.stat(folder)?.isDirectory() === false) throw new FileError('It is not a folder.');
    return walk(folder, '', 0);
  }

  hasChanged(): boolean {
    for (const [path, { signature }] of this.#seen) if (signatureOf(statOf(path)) !== signature) return true;
    return false;
  }
}

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    // A loop of links, or a folder that may not be entered.
    return undefined;
  }
}

function signatureOf(stats: Stats | undefined): string {
  return stats ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : '';
}
