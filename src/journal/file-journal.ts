import { closeSync, ftruncateSync, mkdirSync, openSync, readFileSync, readSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Bytes } from '../gateway/bytes.ts';
import type { Entry } from './entries.ts';
import type { Journal } from './journal.ts';
import { decodeLines, writeLine } from './lines.ts';
import { lockRun } from './lock.ts';

export const JOURNAL_FILE = 'journal.jsonl';
/** Says that the journal stops short because it could not be written. It is empty, so a full disk mostly takes it. */
export const FAULT_FILE = 'unwritable';
const MAX_REUSED_BYTES = 2 ** 20;

export interface JournalOptions {
  redact(text: string): string;
  /** Called once, when a write fails. Nothing more is written, so at worst the last line is torn. */
  onFault(error: unknown): void;
}

/** A run's journal on disk. It keeps only where each agent's lines are, so a finished agent's history leaves memory. */
export class FileJournal implements Journal {
  readonly path: string;
  readonly #faultPath: string;
  readonly #options: JournalOptions;
  readonly #unlock: () => void;
  /** By agent: each line's start, and then its end. */
  readonly #places = new Map<string, number[]>();
  #file: number | undefined;
  #waiting = new Bytes();
  #size = 0;
  #checksum = 0;
  #hasFailed = false;

  /** Throws if another process has the run. */
  constructor(folder: string, options: JournalOptions) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    this.path = join(folder, JOURNAL_FILE);
    this.#faultPath = join(folder, FAULT_FILE);
    this.#options = options;
    this.#unlock = lockRun(folder);
  }

  /** Reads what earlier processes wrote, and changes nothing. */
  *replay(): Generator<Entry, void> {
    for (const { entry, start, end, checksum } of decodeLines(readFileSync(this.path), this.path)) {
      this.#index(entry, start, end);
      this.#checksum = checksum;
      yield entry;
    }
  }

  /** Opens the file for writing, after its last whole line. */
  open(): void {
    this.#file = openSync(this.path, 'a+', 0o600);
    if (this.#size === 0) return;
    rmSync(this.#faultPath, { force: true });
    ftruncateSync(this.#file, this.#size - 1);
    writeFileSync(this.#file, '\n');
  }

  /** Entries go out together, once the work at hand is done. */
  append(entry: Entry): void {
    if (this.#hasFailed) return;
    const json = JSON.stringify(entry);
    const hidden = this.#options.redact(json);
    const line = hidden === json ? json : `${hidden.slice(0, -1)},"isRedacted":true}`;
    const before = this.#waiting.size;
    this.#checksum = writeLine(this.#waiting, line, this.#checksum);
    this.#index(entry, this.#size, this.#size + this.#waiting.size - before - 1);
    if (before === 0) setImmediate(() => this.flush());
  }

  flush(): boolean {
    const waiting = this.#waiting.view();
    this.#waiting.size = 0;
    if (waiting.length > MAX_REUSED_BYTES) this.#waiting = new Bytes();
    try {
      if (waiting.length > 0 && this.#file !== undefined) writeFileSync(this.#file, waiting);
    } catch (error) {
      this.#hasFailed = true;
      this.#options.onFault(error);
    }
    return !this.#hasFailed;
  }

  entriesOf(agent: string): Entry[] {
    const places = this.flush() ? (this.#places.get(agent) ?? []) : [];
    const file = this.#file ?? openSync(this.path, 'r');
    try {
      return Array.from({ length: places.length / 2 }, (_, line) => {
        const [start = 0, end = 0] = places.slice(2 * line, 2 * line + 2);
        const bytes = Buffer.allocUnsafe(end - start);
        readSync(file, bytes, 0, bytes.length, start);
        return JSON.parse(bytes.toString());
      });
    } finally {
      if (file !== this.#file) closeSync(file);
    }
  }

  close(): void {
    this.flush();
    if (this.#file !== undefined) closeSync(this.#file);
    this.#file = undefined;
    this.#waiting = new Bytes();
    try {
      if (this.#hasFailed) writeFileSync(this.#faultPath, '', { mode: 0o600 });
    } catch {
      // The run is then listed as interrupted.
    }
    this.#unlock();
  }

  #index(entry: Entry, start: number, end: number): void {
    this.#size = end + 1;
    if (!('agent' in entry)) return;
    if (!this.#places.get(entry.agent)?.push(start, end)) this.#places.set(entry.agent, [start, end]);
  }
}
