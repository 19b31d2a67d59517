import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { Sights, sight } from './sights.ts';

const entry = z.object({
  answer: z.optional(z.unknown()),
  /** Set when the agent reached its turn limit. */
  ending: z.optional(z.string()),
  /** Where each run of lines in the task began. */
  starts: z.array(z.number()),
  seen: z.array(sight),
});
const stamps = z.array(z.string());
const ENTRY_NAME = /^[\da-f]{64}\.json/;
const KEPT_MS = 30 * 86_400_000;

export type Entry<Answer = unknown> = Omit<z.infer<typeof entry>, 'answer'> & { answer?: Answer };

/** Answers that have been paid for, one to a file. Each holds while all that its agent saw is unchanged. */
export class AnswerCache {
  readonly sights: Sights;
  readonly #folder: string;
  readonly #used = new Set<string>();

  /** `outputs` are the review's own files and folders. */
  constructor(folder: string, root: string, outputs: string[]) {
    this.#folder = folder;
    this.sights = new Sights(root, outputs, (snapshot) => this.#read(snapshot, (json) => stamps.parse(json)));
  }

  get<Answer>(key: string, schema: z.ZodMiniType<Answer>): Entry<Answer> | undefined {
    return this.#read(key, (json) => {
      const kept = entry.parse(json);
      if (!kept.seen.every((each) => this.sights.holds(each))) return undefined;
      return { ...kept, answer: kept.ending && !kept.answer ? undefined : schema.parse(kept.answer) };
    });
  }

  set(key: string, kept: Entry): void {
    const { snapshot } = this.sights;
    this.#write(key, kept);
    if (snapshot && !this.#used.has(snapshot.id)) this.#write(snapshot.id, [...snapshot.stamps]);
  }

  /** Removes the entries that no review has used for 30 days. */
  sweep(): void {
    const now = new Date();
    for (const key of this.#used) utimesSync(this.#pathOf(key), now, now);
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    for (const name of readdirSync(this.#folder).filter((name) => ENTRY_NAME.test(name))) {
      const usedAt = statSync(join(this.#folder, name), { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
      if (now.getTime() - usedAt > KEPT_MS) rmSync(join(this.#folder, name), { force: true });
    }
  }

  /** A damaged file is a missing one. */
  #read<Value>(key: string, parse: (json: unknown) => Value | undefined): Value | undefined {
    // Most are missing on a first run, and an error takes longer to make than this.
    if (!existsSync(this.#pathOf(key))) return undefined;
    try {
      const value = parse(JSON.parse(readFileSync(this.#pathOf(key), 'utf8')));
      if (value) this.#used.add(key);
      return value;
    } catch {
      return undefined;
    }
  }

  /** It is synchronous and all or nothing, so that a process that is killed keeps every answer that it had. */
  #write(key: string, value: object): void {
    const draft = `${this.#pathOf(key)}.${process.pid}`;
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    writeFileSync(draft, JSON.stringify(value), { mode: 0o600 });
    renameSync(draft, this.#pathOf(key));
    this.#used.add(key);
  }

  #pathOf(key: string): string {
    return join(this.#folder, `${key}.json`);
  }
}
