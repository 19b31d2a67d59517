// A run belongs to the process that its newest lock names. Locks are numbered and none is ever removed, so of two
// processes that both find an owner dead, only one can make the next.
import { existsSync, readdirSync, readFileSync, readlinkSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { TroupeError } from '../errors.ts';

const NOBODY = 'released';

/** Returns the function that lets the run go. A link is made whole or not at all, so its target holds the owner. */
export function lockRun(folder: string): () => void {
  const number = checkUnlocked(folder);
  try {
    symlinkSync(identityOf(process.pid) ?? '', join(folder, `lock.${number + 1}`));
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === 'EEXIST' ? inUse(folder, 'another process') : error;
  }
  return () => {
    try {
      symlinkSync(NOBODY, join(folder, `lock.${number + 2}`));
    } catch {
      // On a full disk, the lock lasts until this process ends.
    }
  };
}

/** Returns the number of the newest lock. */
export function checkUnlocked(folder: string): number {
  const { number, owner } = newestLock(folder);
  if (owner !== undefined) throw inUse(folder, `process ${owner}`);
  return number;
}

export function isLocked(folder: string): boolean {
  return newestLock(folder).owner !== undefined;
}

function newestLock(folder: string): { number: number; owner: number | undefined } {
  const number = Math.max(0, ...readdirSync(folder).map((name) => Number(/^lock\.(\d+)$/.exec(name)?.[1] ?? 0)));
  const identity = number === 0 ? NOBODY : readlinkSync(join(folder, `lock.${number}`));
  const pid = Number.parseInt(identity, 10);
  return { number, owner: pid > 0 && identityOf(pid) === identity ? pid : undefined };
}

/** Undefined for a process that has ended. Ids are reused, in containers at once, so Linux's start time goes with it. */
function identityOf(pid: number): string | undefined {
  try {
    process.kill(pid, 0);
    if (!existsSync('/proc/self')) return String(pid);
    const [state, ...fields] = readFileSync(`/proc/${pid}/stat`, 'utf8')
      .replace(/^.*\) /s, '')
      .split(' ');
    return state === 'Z' ? undefined : `${pid}-${fields[18]}`;
  } catch {
    return undefined;
  }
}

function inUse(folder: string, owner: string): TroupeError {
  return new TroupeError(
    'RUN_IN_USE',
    `The run ${basename(folder)} is already running, in ${owner}. Wait for it, or stop it.`,
  );
}
