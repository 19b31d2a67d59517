// Opens the journal and the shelf of a new run, or of one that is resumed.
import { randomUUID } from 'node:crypto';
import { existsSync, realpathSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { messageOf } from '../../machines/text.ts';
import { TroupeError } from '../errors.ts';
import { Chronicle } from '../journal/chronicle.ts';
import { FileJournal, type JournalOptions } from '../journal/file-journal.ts';
import { memoryJournal } from '../journal/journal.ts';
import { diskShelf, memoryShelf, type Shelf } from '../journal/shelves.ts';
import type { Records } from './run.ts';

export function newRecords(
  journalDir: string | undefined,
  options: JournalOptions,
  id: string = randomUUID(),
): Records {
  const chronicle = new Chronicle();
  if (!journalDir)
    return { id, chronicle, journal: memoryJournal(), shelf: memoryShelf(`/troupe-outputs/${id.slice(0, 8)}`) };
  const folder = join(journalDir, id);
  try {
    const journal = new FileJournal(folder, options);
    journal.open();
    return { id, chronicle, journal, shelf: shelfIn(folder, options) };
  } catch (error) {
    if (existsSync(folder)) rmSync(folder, { recursive: true });
    throw unwritable(journalDir, error);
  }
}

/** Nothing is written until `check` has passed, so a refusal leaves the journal as it was. */
export function earlierRecords<T>(
  folder: string,
  options: JournalOptions,
  check: (chronicle: Chronicle) => T,
  lastTurn?: Records,
): [Records, T] {
  let journal: FileJournal | undefined;
  try {
    journal = new FileJournal(folder, options);
    const chronicle =
      lastTurn && journal.takeOver(lastTurn.journal) ? lastTurn.chronicle : Chronicle.of(journal.replay());
    const checked = check(chronicle);
    journal.open();
    return [{ id: basename(folder), chronicle, journal, shelf: shelfIn(folder, options) }, checked];
  } catch (error) {
    journal?.close();
    throw error instanceof TroupeError ? error : unwritable(folder, error);
  }
}

function shelfIn(folder: string, { onFault }: JournalOptions): Shelf {
  return diskShelf(join(realpathSync.native(folder), 'outputs'), onFault);
}

function unwritable(folder: string, error: unknown): TroupeError {
  const fix = 'Make room, or move it with TROUPE_HOME or journalDir.';
  return new TroupeError('JOURNAL_UNWRITABLE', `A journal cannot be kept in ${folder} (${messageOf(error)}). ${fix}`);
}
