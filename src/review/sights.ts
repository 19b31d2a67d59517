// Looks at the working tree once more as an agent did, to learn whether it would see the same.
import { hash, randomUUID } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import * as z from 'zod/mini';
// biome-ignore lint/style/noRestrictedImports: in the public API, it would load at every start.
import { globMatcher } from '../../actors/glob-matcher.ts';
import { isWithin, realPathOf } from './paths.ts';
import { type Found, hitsIn, NO_MATCH, ripgrep, ripgrepSync } from './ripgrep.ts';
import { Snapshot } from './snapshot.ts';

/** At one file, at the results of a search, or at the contents of every file in a folder. */
const look = z.object({
  kind: z.enum(['file', 'search', 'contents']),
  path: z.string(),
  args: z.optional(z.array(z.string())),
  glob: z.optional(z.string()),
});
/** A search's `basis` is a snapshot from before it, and the stamps there of the files in which it found something. */
export const sight = z.object({
  look,
  digest: z.string(),
  basis: z.optional(z.object({ snapshot: z.string(), stamps: z.array(z.string()) })),
});

export type Look = z.infer<typeof look>;
export type Sight = z.infer<typeof sight>;

const LIST = ['--files'];
/** No agent can read a larger one. */
const MAX_READ_BYTES = 16 * 2 ** 20;
/** They must fit on a command line. */
const MAX_CHANGED_FILES = 500;

export class Sights {
  /** Taken before the first search, and only if there is one. */
  snapshot: Snapshot | undefined;
  readonly #root: string;
  /** Reports quote the code, so the next search would find them. */
  readonly #outputs: string[];
  readonly #stampsOf: (snapshot: string) => string[] | undefined;
  readonly #digests = new Map<string, string>();
  /** By an earlier snapshot. Undefined when that is lost. */
  readonly #changes = new Map<string, string[] | undefined>();

  constructor(root: string, outputs: string[], stampsOf: (snapshot: string) => string[] | undefined) {
    [this.#root, this.#outputs, this.#stampsOf] = [root, outputs, stampsOf];
  }

  isInside(look: Look): boolean {
    return isWithin(realPathOf(this.#placeOf(look)), this.#root);
  }

  /** It never rejects. */
  async take(look: Look): Promise<Sight> {
    const place = this.#placeOf(look);
    if (look.kind === 'file') return { look, digest: versionOf(place) };
    const snapshot = this.#present();
    try {
      const { digest, files } = this.#sumUp(look, await ripgrep(look.args ?? LIST, [place]));
      const stamps = look.kind === 'search' && snapshot.covers(place) && files?.map((file) => snapshot.stampOf(file));
      return { look, digest, ...(stamps && { basis: { snapshot: snapshot.id, stamps } }) };
    } catch {
      // No process can be given such a call, as with a NUL in it, so it showed nothing.
      return { look: { kind: 'file', path: '.' }, digest: '' };
    }
  }

  /** Many agents look at the same things, so each is looked at once. */
  holds(sight: Sight): boolean {
    const key = JSON.stringify(sight.look);
    if (!this.#digests.has(key))
      this.#digests.set(key, this.#isUntouched(sight) ? sight.digest : this.#again(sight.look));
    return this.#digests.get(key) === sight.digest;
  }

  #again(look: Look): string {
    const place = this.#placeOf(look);
    return look.kind === 'file' ? versionOf(place) : this.#sumUp(look, ripgrepSync(look.args ?? LIST, [place])).digest;
  }

  /** No file in which it found something has changed, and it finds nothing in those that have. That spares the others. */
  #isUntouched({ look, basis }: Sight): boolean {
    if (!basis) return false;
    const [present, place] = [this.#present(), this.#placeOf(look)];
    if (!present.covers(place) || !basis.stamps.every((stamp) => present.stamps.has(stamp))) return false;
    const changed = this.#changedSince(basis.snapshot)?.filter((file) => isWithin(file, place));
    if (!changed || changed.length > MAX_CHANGED_FILES) return false;
    return changed.length === 0 || ripgrepSync(look.args ?? LIST, changed).exitCode === NO_MATCH;
  }

  #changedSince(snapshot: string): string[] | undefined {
    if (!this.#changes.has(snapshot)) {
      const stamps = this.#stampsOf(snapshot);
      this.#changes.set(snapshot, stamps && this.#present().changedSince(stamps));
    }
    return this.#changes.get(snapshot);
  }

  #present(): Snapshot {
    this.snapshot ??= new Snapshot(
      (hitsIn(ripgrepSync(LIST, [this.#root])) ?? []).flatMap(({ file }) => (this.#isOutput(file) ? [] : file)),
    );
    return this.snapshot;
  }

  #sumUp({ kind, glob }: Look, found: Found): { digest: string; files?: string[] } {
    // Only a plain glob narrows it, and by names alone: to cover more than the agent saw is safe.
    const isNamed = globMatcher([glob && /^[\w*./-]+$/.test(glob) ? basename(glob) || '*' : '*'], { dot: true });
    const hits = hitsIn(found)?.filter(({ file }) => isNamed(basename(file)) && !this.#isOutput(file));
    if (!hits) return { digest: randomUUID() };
    const seen = hits.map(
      ({ file, text }) => `${file.replace(this.#root, '')}\0${kind === 'contents' ? versionOf(file) : text}`,
    );
    return { digest: hash('sha256', JSON.stringify(seen.sort())), files: [...new Set(hits.map(({ file }) => file))] };
  }

  #isOutput(file: string): boolean {
    return this.#outputs.some((output) => isWithin(file, output));
  }

  #placeOf({ path }: Look): string {
    return resolve(this.#root, path);
  }
}

/** That a file is missing is a version of it too. */
function versionOf(path: string): string {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= MAX_READ_BYTES ? hash('sha256', readFileSync(path)) : '';
  } catch {
    return '';
  }
}
