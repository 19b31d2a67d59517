// Finds and lists runs from the first and last lines of their journals.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { messageOf } from '../../machines/text.ts';
import type { RunSummary } from '../engine/results.ts';
import { TroupeError } from '../errors.ts';
import { parseJson } from '../json.ts';
import type { Entry, Header } from './entries.ts';
import { FAULT_FILE, JOURNAL_FILE } from './file-journal.ts';
import { decodeLines } from './lines.ts';
import { isLocked } from './lock.ts';
import { chunksOf } from './reader.ts';

/** More than the first or the last line can hold. */
const EDGE_BYTES = 16_384;
const RUN_ID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/;

/** Newest first. */
export function listRuns(dir: string): RunSummary[] {
  return idsIn(dir)
    .map((id) => summaryOf(join(dir, id)))
    .sort((a, b) => b.startedAt - a.startedAt);
}

/** The folder of a run. `last` is the newest run in `cwd`; failing that, for one who only reads, the newest of all. */
export function findRun(dir: string, id: string, cwd: string, onlyReads = false): string {
  const runs = id === 'last' ? listRuns(dir) : [];
  const last = runs.find((run) => run.cwd === cwd || run.cwd === '') ?? (onlyReads ? runs[0] : undefined);
  if (!last && runs.length > 0)
    throw new TroupeError(
      'UNKNOWN_RUN',
      `There is no run in ${cwd}. Name one of another folder by its id. See: troupe runs`,
    );
  const [found, another] = last ? [last.runId] : idsIn(dir).filter((each) => id && each.startsWith(id.toLowerCase()));
  if (found && !another) return join(dir, found);
  const fault = another ? `More than one run's id starts with "${id}".` : `There is no run "${id}" in ${dir}.`;
  throw new TroupeError('UNKNOWN_RUN', `${fault} See: troupe runs`);
}

export function summaryOf(folder: string): RunSummary {
  const [runId, path] = [basename(folder), join(folder, JOURNAL_FILE)];
  const { size, mtimeMs } = statSync(path);
  const unknown = { runId, activeAt: Math.floor(mtimeMs), agents: null, usage: null, durationMs: null };
  try {
    const { at: startedAt, cwd, title, simulated } = headerOf(path);
    const facts = { ...unknown, startedAt, cwd, title, simulated };
    if (isLocked(folder)) return { ...facts, status: 'running' };
    if (existsSync(join(folder, FAULT_FILE))) return { ...facts, status: 'failed' };
    const [tail = ''] = chunksOf(path, Math.max(0, size - EDGE_BYTES), EDGE_BYTES);
    const lastLine = tail.toString().trimEnd().split('\n').at(-1);
    const last = parseJson(lastLine ?? '') as Entry | undefined;
    if (last?.type !== 'finished') return { ...facts, status: 'interrupted' };
    return { ...facts, status: last.status, agents: last.agents, usage: last.usage, durationMs: last.durationMs };
  } catch (error) {
    return {
      ...unknown,
      status: 'unreadable',
      startedAt: Math.round(mtimeMs),
      cwd: '',
      title: messageOf(error),
      simulated: false,
    };
  }
}

/** The refusal of a journal that only a later version can judge. */
export function newerFormatIn(folder: string): TroupeError | undefined {
  try {
    headerOf(join(folder, JOURNAL_FILE));
  } catch (error) {
    if (error instanceof TroupeError && error.code === 'NEWER_JOURNAL') return error;
  }
  return undefined;
}

function headerOf(path: string): Header & { at: number } {
  const [head = Buffer.alloc(0)] = chunksOf(path, 0, EDGE_BYTES);
  const [first] = decodeLines([head], path);
  return first?.entry as Header & { at: number };
}

/** A journal is empty only until its first write, and holds nothing to show or resume. */
function idsIn(dir: string): string[] {
  const ids = existsSync(dir) ? readdirSync(dir).filter((name) => RUN_ID.test(name)) : [];
  return ids.filter((id) => statSync(join(dir, id, JOURNAL_FILE), { throwIfNoEntry: false })?.size);
}
