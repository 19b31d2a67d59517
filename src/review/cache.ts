import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { type Sights, sight } from './sights.ts';

const entry = z.object({
  answer: z.optional(z.unknown()),
  /** Set when the agent reached its turn limit. */
  ending: z.optional(z.string()),
  /** Where each run of lines in the task began. */
  starts: z.array(z.number()),
  seen: z.array(sight),
});
const ENTRY_NAME = /^[\da-f]{64}\.json/;
const KEPT_MS = 30 * 86_400_000;

export type Entry<Answer = unknown> = Omit<z.infer<typeof entry>, 'answer'> & { answer?: Answer };

/** Answers that have been paid for, one to a file. Each holds while all that its agent saw is unchanged. */
export class AnswerCache {
  readonly sights: Sights;
  readonly #folder: string;
  readonly #used = new Set<string>();

  constructor(folder: string, sights: Sights) {
    [this.#folder, this.sights] = [folder, sights];
  }

  /** A damaged entry is a missing one. */
  get<Answer>(key: string, schema: z.ZodMiniType<Answer>): Entry<Answer> | undefined {
    try {
      const kept = entry.parse(JSON.parse(readFileSync(this.#pathOf(key), 'utf8')));
      if (!kept.seen.every((each) => this.sights.holds(each))) return undefined;
      this.#used.add(key);
      return { ...kept, answer: kept.ending && !kept.answer ? undefined : schema.parse(kept.answer) };
    } catch {
      return undefined;
    }
  }

  /** It is synchronous and all or nothing, so that a process that is killed keeps every answer that it had. */
  set(key: string, kept: Entry): void {
    const draft = `${this.#pathOf(key)}.${process.pid}`;
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    writeFileSync(draft, JSON.stringify(kept), { mode: 0o600 });
    renameSync(draft, this.#pathOf(key));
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

  #pathOf(key: string): string {
    return join(this.#folder, `${key}.json`);
  }
}
