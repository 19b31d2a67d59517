import {
  closeSync,
  fstatSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { Bytes } from '../gateway/bytes.ts';
import type { Entry } from './entries.ts';
import type { Journal } from './journal.ts';
import { writeLine } from './lines.ts';
import { lockRun } from './lock.ts';
import { JournalReader } from './reader.ts';

export const JOURNAL_FILE = 'journal.jsonl';
/** Says that the journal stops short because it could not be written. It is empty, so a full disk mostly takes it. */
export const FAULT_FILE = 'unwritable';
const MAX_REUSED_BYTES = 2 ** 20;

export interface JournalOptions {
  redact(text: string): string;
  /** Called once, when a write fails. Nothing more is written, so at worst the last line is torn. */
  onFault(error: unknown): void;
}

/** A run's journal on disk. One process at a time has it. */
export class FileJournal implements Journal {
  readonly path: string;
  readonly #faultPath: string;
  readonly #options: JournalOptions;
  readonly #unlock: () => void;
  #reader: JournalReader;
  #file: number | undefined;
  #waiting = new Bytes();
  #hasFailed = false;
  #closedAs: string | undefined;

  /** Throws if another process has the run. */
  constructor(folder: string, options: JournalOptions) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    this.path = join(folder, JOURNAL_FILE);
    this.#faultPath = join(folder, FAULT_FILE);
    this.#reader = new JournalReader(this.path);
    this.#options = options;
    this.#unlock = lockRun(folder);
  }

  /** Reads what earlier processes wrote, and changes nothing. */
  replay(): Iterable<Entry> {
    return this.#reader.replay();
  }

  /** Spares a replay, if nobody has written to the file since `earlier` closed it. Says whether that is so. */
  takeOver(earlier: Journal): boolean {
    if (!(#reader in earlier) || earlier.#closedAs !== versionOf(statSync(this.path))) return false;
    this.#reader = earlier.#reader;
    return true;
  }

  /** Opens the file for writing, after its last whole line. */
  open(): void {
    this.#file = openSync(this.path, 'a+', 0o600);
    if (this.#reader.size === 0) return;
    rmSync(this.#faultPath, { force: true });
    ftruncateSync(this.#file, this.#reader.size - 1);
    writeFileSync(this.#file, '\n');
  }

  /** Entries go out together, once the work at hand is done. */
  append(entry: Entry): void {
    if (this.#hasFailed) return;
    const json = JSON.stringify(entry);
    const hidden = this.#options.redact(json);
    const line = hidden === json ? json : `${hidden.slice(0, -1)},"isRedacted":true}`;
    const [before, start] = [this.#waiting.size, this.#reader.size];
    const checksum = writeLine(this.#waiting, line, this.#reader.checksum);
    this.#reader.note({ entry, start, end: start + this.#waiting.size - before - 1, checksum });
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
    return this.flush() ? this.#reader.entriesOf(agent, this.#file) : [];
  }

  close(): void {
    this.flush();
    if (this.#file !== undefined && !this.#hasFailed) this.#closedAs = versionOf(fstatSync(this.#file));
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
}

function versionOf({ size, ctimeMs }: Stats): string {
  return `${size} ${ctimeMs}`;
}
