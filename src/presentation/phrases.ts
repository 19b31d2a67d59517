import { getSystemErrorMap } from 'node:util';
import { messageOf } from '../index.ts';

export function dotted(parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(' · ');
}

/** In local time, as `2027-01-31 09:30`. */
export function formatTime(ms: number): string {
  return new Date(ms).toLocaleString('sv', { dateStyle: 'short', timeStyle: 'short' });
}

/** The system's words for a failure, such as `no such file or directory`, without Node's code and call around them. */
export function reasonOf(error: unknown): string {
  const { code, errno = 0 } = error as NodeJS.ErrnoException;
  return code === 'EISDIR' ? 'it is a folder' : (getSystemErrorMap().get(errno)?.[1] ?? messageOf(error));
}

/** For a failure that no sentence has introduced. */
export function describeFault(error: unknown): string {
  const { path } = error as NodeJS.ErrnoException;
  return path ? `${path}: ${reasonOf(error)}.` : messageOf(error);
}
