import { TroupeError } from '../index.ts';

/** The command answers it with one line, and exit code 2. */
export function misuse(message: string): TroupeError {
  return new TroupeError('INVALID_OPTION', message);
}
