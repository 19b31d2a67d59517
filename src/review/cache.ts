import { hash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import * as z from 'zod/mini';

/** The files that an agent read, each with its version at the time. */
export type Reads = Record<string, string>;

const entry = z.object({ answer: z.unknown(), reads: z.record(z.string(), z.string()) });
const ENTRY_NAME = /^[\da-f]{64}\.json/;
const KEPT_MS = 30 * 86_400_000;
/** No agent can read a larger one. */
const MAX_READ_BYTES = 16 * 2 ** 20;

/** Answers that have been paid for, one to a file. Each holds until a file that its agent read has changed. */
export class AnswerCache {
  readonly #folder: string;
  readonly #root: string;
  readonly #versions = new Map<string, string>();

  constructor(folder: string, root: string) {
    [this.#folder, this.#root] = [folder, root];
  }

  /** A damaged entry is a missing one. */
  get<Answer>(key: string, schema: z.ZodMiniType<Answer>): Answer | undefined {
    try {
      const { answer, reads } = entry.parse(JSON.parse(readFileSync(this.#pathOf(key), 'utf8')));
      const holds = Object.entries(reads).every(([path, version]) => this.#knownVersionOf(path) === version);
      return holds ? schema.parse(answer) : undefined;
    } catch {
      return undefined;
    }
  }

  /** It is synchronous and all or nothing, so that a process that is killed keeps every answer that it had. */
  set(key: string, answer: unknown, reads: Reads): void {
    const draft = `${this.#pathOf(key)}.${process.pid}`;
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    writeFileSync(draft, JSON.stringify({ answer, reads }), { mode: 0o600 });
    renameSync(draft, this.#pathOf(key));
  }

  /** Removes the entries that no review has used for 30 days. */
  sweep(usedKeys: string[]): void {
    const now = new Date();
    for (const key of usedKeys) utimesSync(this.#pathOf(key), now, now);
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    for (const name of readdirSync(this.#folder).filter((name) => ENTRY_NAME.test(name))) {
      const usedAt = statSync(join(this.#folder, name), { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
      if (now.getTime() - usedAt > KEPT_MS) rmSync(join(this.#folder, name), { force: true });
    }
  }

  /** That a file is missing is a version of it too. */
  versionOf(path: string): string {
    try {
      const stats = statSync(resolve(this.#root, path));
      return stats.isFile() && stats.size <= MAX_READ_BYTES
        ? hash('sha256', readFileSync(resolve(this.#root, path)))
        : '';
    } catch {
      return '';
    }
  }

  #knownVersionOf(path: string): string {
    const version = this.#versions.get(path) ?? this.versionOf(path);
    this.#versions.set(path, version);
    return version;
  }

  #pathOf(key: string): string {
    return join(this.#folder, `${key}.json`);
  }
}
