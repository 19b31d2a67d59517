// What the terminal keeps between starts, beside the recorded runs.
import { appendFileSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { openRuns, writeWhole } from '../index.ts';

const MOST_ENTRIES = 1000;
const LONGEST_ENTRY = 10_000;

/** A list of texts, one JSON string a line. It is a convenience, so a file that cannot be used counts as empty. */
export class Memory {
  /** Oldest first. */
  readonly entries: string[] = [];
  readonly #path: string;

  constructor(name: string) {
    this.#path = join(dirname(openRuns().journalDir), `${name}.jsonl`);
    quietly(() => {
      const lines = readFileSync(this.#path, 'utf8').split('\n');
      const kept = lines.slice(-MOST_ENTRIES);
      for (const line of kept) quietly(() => this.entries.push(String(JSON.parse(line))));
      if (lines.length > 2 * MOST_ENTRIES) writeWhole(this.#path, kept.join('\n'));
    });
  }

  add(entry: string): void {
    if (entry === this.entries.at(-1)) return;
    this.entries.push(entry);
    if (entry.length > LONGEST_ENTRY) return;
    quietly(() => {
      mkdirSync(dirname(this.#path), { recursive: true });
      appendFileSync(this.#path, `${JSON.stringify(entry)}\n`, { mode: 0o600 });
    });
  }
}

function quietly(action: () => void): void {
  try {
    action();
  } catch {
    // A damaged line or a full disk must not stop a conversation.
  }
}
