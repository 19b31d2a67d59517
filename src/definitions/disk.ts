import { readdirSync, realpathSync, type Stats, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import { FileError } from './definition.ts';

const MAX_DEPTH = 8;
const MAX_ENTRIES = 20_000;

/** Looks at files, and remembers what it saw, so that it can later tell cheaply whether any of it has changed. */
export class Disk {
  readonly #seen = new Map<string, { stats: Stats | undefined; signature: string }>();

  /** Undefined for anything that is missing, a broken link included. */
  stat(path: string): Stats | undefined {
    const known = this.#seen.get(path);
    if (known) return known.stats;
    const stats = statOf(path);
    this.#seen.set(path, { stats, signature: signatureOf(stats) });
    return stats;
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
    const walk = (path: string, depth: number): string[] => {
      const stats = this.stat(join(folder, path));
      if (!stats?.isDirectory()) return stats ? [path.replaceAll(sep, '/')] : [];
      const real = realpathSync.native(join(folder, path));
      if (depth > MAX_DEPTH || visited.has(real)) return [];
      visited.add(real);
      const names = readdirSync(real).filter((name) => !name.startsWith('.') && name !== 'node_modules');
      entries += names.length;
      if (entries > MAX_ENTRIES) throw new FileError(`The folder holds over ${MAX_ENTRIES} entries.`);
      return names.sort().flatMap((name) => walk(join(path, name), depth + 1));
    };
    return walk('', 0);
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
