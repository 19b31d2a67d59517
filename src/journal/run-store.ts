import { existsSync, realpathSync, rmSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { messageOf } from '../../machines/text.ts';
import { Site } from '../definitions/site.ts';
import type { AgentResult, RunResult, RunSummary } from '../engine/results.ts';
import { TroupeError } from '../errors.ts';
import type { EngineOptions, WorkspaceOptions } from '../options.ts';
import { Chronicle } from './chronicle.ts';
import { FAULT_FILE, JOURNAL_FILE } from './file-journal.ts';
import { findRun, listRuns, newerFormatIn, summaryOf } from './listing.ts';
import { checkUnlocked, lockRun } from './lock.ts';
import { JournalReader } from './reader.ts';
import { type Stats, statsOf, type Tally, tallyOf } from './stats.ts';
import { type Track, tracksOf } from './tracks.ts';
import { type Passage, transcriptOf } from './transcript.ts';

export interface RecordedRun {
  summary: RunSummary;
  task: string;
  /** Only the program that started it can go on with it, as with a review. */
  hasFollowUps: boolean;
  /** An agent that has not ended is `cancelled`, with the reason `interrupted`. */
  result: RunResult;
  /** When each agent did what, parents first. */
  tracks(): Track[];
  /** The engine's options that were recorded. */
  given: WorkspaceOptions;
  agent(id: string): { agent: AgentResult; transcript: Passage[] };
}

export interface PruneChoice {
  /** If one is unknown, running or of a newer format, none is removed. */
  ids?: string[];
  /** Unfinished and damaged runs too. */
  all?: boolean;
  /** Spares the runs that were active within this time. */
  olderThanMs?: number;
}

/** The recorded runs in one folder. An id may be a run's own, the start of it, or `last`. */
export interface RunStore {
  readonly journalDir: string;
  /** Newest first. */
  list(): RunSummary[];
  get(id: string): RecordedRun;
  /** What `createEngine` was given for the run, less anything that a journal may not hold; and its result, if it has completed. */
  toResume(id: string): { runId: string; engineOptions: EngineOptions; completed: RunResult | undefined };
  /** Over these runs, or over all. `onSkipped` hears of those among all that cannot be read. */
  stats(ids?: string[], onSkipped?: (why: string) => void): Stats;
  /** Deletes the journals and saved outputs of these runs, or else of the completed ones, and returns their ids. */
  prune(choice?: PruneChoice): string[];
}

const UNWRITABLE = { status: 'failed', reason: 'journal', error: 'Its journal could not be written.' } as const;

/** By default, the runs that the command has recorded. */
export function openRuns(options: Pick<EngineOptions, 'journalDir' | 'cwd' | 'env'> = {}): RunStore {
  const cwd = realpathSync.native(options.cwd ?? process.cwd());
  const journalDir = resolve(
    options.journalDir ?? join(new Site(cwd, options.env ?? process.env, false).troupeHome, 'runs'),
  );
  const folderOf = (id: string): string => findRun(journalDir, id, cwd);
  const folderToRead = (id: string): string => findRun(journalDir, id, cwd, true);

  function* readable(onSkipped?: (why: string) => void): Generator<Tally, void> {
    for (const { runId } of listRuns(journalDir)) {
      try {
        yield tallyOf(readerOf(join(journalDir, runId)).replay());
      } catch (error) {
        onSkipped?.(messageOf(error));
      }
    }
  }

  return {
    journalDir,
    list: () => listRuns(journalDir),
    get: (id) => recordedRun(folderToRead(id)),
    toResume(id): ReturnType<RunStore['toResume']> {
      const folder = folderOf(id);
      const chronicle = Chronicle.of(readerOf(folder).replay());
      const { header, given } = chronicle;
      return {
        runId: basename(folder),
        engineOptions: { ...given.engine, model: given.settings.model, cwd: header.cwd, journalDir },
        completed: summaryOf(folder).status === 'completed' ? chronicle.result() : undefined,
      };
    },
    stats: (ids = [], onSkipped) =>
      statsOf(
        ids.length > 0
          ? [...new Set(ids.map(folderToRead))].map((folder) => tallyOf(readerOf(folder).replay()))
          : readable(onSkipped),
      ),
    prune({ ids = [], all = false, olderThanMs = 0 } = {}): string[] {
      const named = [...new Set(ids.map(folderOf))].map(checkRemovable).map(summaryOf);
      const isSpent = ({ runId, status }: RunSummary): boolean =>
        all ? status !== 'running' && !newerFormatIn(join(journalDir, runId)) : status === 'completed';
      const removed = (ids.length > 0 ? named : listRuns(journalDir).filter(isSpent))
        .filter(({ activeAt }) => activeAt <= Date.now() - olderThanMs)
        .map(({ runId }) => runId);
      for (const runId of removed) {
        lockRun(join(journalDir, runId));
        rmSync(join(journalDir, runId), { recursive: true });
      }
      return removed;
    },
  };
}

function checkRemovable(folder: string): string {
  const refusal = newerFormatIn(folder);
  if (refusal) throw refusal;
  checkUnlocked(folder);
  return folder;
}

function recordedRun(folder: string): RecordedRun {
  const reader = readerOf(folder);
  const chronicle = Chronicle.of(reader.replay());
  const { task, header, agents } = chronicle;
  return {
    summary: summaryOf(folder),
    task,
    hasFollowUps: Boolean(chronicle.plan?.hasFollowUps),
    result: existsSync(join(folder, FAULT_FILE)) ? { ...chronicle.result(), ...UNWRITABLE } : chronicle.result(),
    tracks: () => tracksOf(reader.replay(), chronicle),
    given: chronicle.given.engine,
    agent(id): ReturnType<RecordedRun['agent']> {
      const dossier = agents.get(id);
      if (dossier) return { agent: dossier.outcome, transcript: transcriptOf(dossier, reader.entriesOf(id)) };
      throw new TroupeError(
        'UNKNOWN_AGENT',
        `That run has no agent "${id}". See: troupe show ${header.id.slice(0, 8)}`,
      );
    },
  };
}

function readerOf(folder: string): JournalReader {
  return new JournalReader(join(folder, JOURNAL_FILE));
}
