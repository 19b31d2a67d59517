// Looks at the working tree once more as an agent did, to learn whether it would see the same.
import { hash, randomUUID } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import { execa, execaSync } from 'execa';
import picomatch from 'picomatch';
import * as z from 'zod/mini';
import { isWithin, realPathOf } from './scope.ts';

/** At one file, at the results of a search, or at the contents of every file in a folder. */
const look = z.object({
  kind: z.enum(['file', 'search', 'contents']),
  path: z.string(),
  args: z.optional(z.array(z.string())),
  glob: z.optional(z.string()),
});
export const sight = z.object({ look, digest: z.string() });

export type Look = z.infer<typeof look>;
export type Sight = z.infer<typeof sight>;

/** No agent can read a larger one. */
const MAX_READ_BYTES = 16 * 2 ** 20;
const RIPGREP = ['--no-config', '--hidden', '--no-require-git', '--glob=!.git', '--null', '--with-filename', '--crlf'];
const PROCESS = { env: {}, extendEnv: false, reject: false, stdin: 'ignore', timeout: 60_000 } as const;

export class Sights {
  readonly #root: string;
  /** Reports quote the code, so the next search would find them. */
  readonly #outputs: string[];
  readonly #digests = new Map<string, string>();

  constructor(root: string, outputs: string[]) {
    [this.#root, this.#outputs] = [root, outputs];
  }

  isInside({ path }: Look): boolean {
    return isWithin(realPathOf(resolve(this.#root, path)), this.#root);
  }

  /** It never rejects. */
  async take(look: Look): Promise<Sight> {
    try {
      const found = look.kind === 'file' ? undefined : await execa(rgPath, this.#argsOf(look), PROCESS);
      return { look, digest: this.#digestOf(look, found) };
    } catch {
      // No process can be given such a call, as with a NUL in it, so it showed nothing.
      return { look: { kind: 'file', path: '.' }, digest: '' };
    }
  }

  /** Many agents look at the same things, so each is looked at once. */
  holds({ look, digest }: Sight): boolean {
    const key = JSON.stringify(look);
    if (!this.#digests.has(key)) {
      const found = look.kind === 'file' ? undefined : execaSync(rgPath, this.#argsOf(look), PROCESS);
      this.#digests.set(key, this.#digestOf(look, found));
    }
    return this.#digests.get(key) === digest;
  }

  #argsOf({ path, args = ['--files'] }: Look): string[] {
    return [...RIPGREP, '--no-context-separator', ...args, '--', resolve(this.#root, path)];
  }

  #digestOf({ kind, path, glob }: Look, found?: { stdout: string; exitCode?: number; isMaxBuffer: boolean }): string {
    if (!found) return versionOf(resolve(this.#root, path));
    if (found.exitCode === undefined || found.isMaxBuffer) return randomUUID();
    // Only a plain glob narrows it, and by names alone: to cover more than the agent saw is safe.
    const isNamed = picomatch(glob && /^[\w*./-]+$/.test(glob) ? basename(glob) || '*' : '*', { dot: true });
    const hits = [...found.stdout.matchAll(found.stdout.endsWith('\0') ? /([^\0]+)\0/g : /([^\0\n]+)\0([^\n]*)/g)]
      .filter(([, file = '']) => isNamed(basename(file)) && !this.#outputs.some((output) => isWithin(file, output)))
      .map(([hit, file = '']) => `${hit.replace(this.#root, '')}${kind === 'contents' ? versionOf(file) : ''}`);
    return hash('sha256', JSON.stringify(hits.sort()));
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
