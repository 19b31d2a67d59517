export type ErrorCode =
  | 'INVALID_OPTION'
  | 'INVALID_SETTINGS'
  | 'INVALID_TOOL'
  | 'INVALID_AGENT'
  | 'INVALID_TASK'
  | 'INVALID_WORKLOAD'
  | 'NO_MODEL'
  | 'UNKNOWN_MODEL'
  | 'MISSING_KEY'
  | 'UNKNOWN_AGENT'
  | 'UNKNOWN_RUN'
  | 'RUN_IN_USE'
  | 'DAMAGED_JOURNAL'
  | 'NEWER_JOURNAL'
  | 'JOURNAL_UNWRITABLE'
  | 'ENGINE_CLOSED';

/** Wrong use or configuration. The message is one line that names the cause and the fix. */
export class TroupeError extends Error {
  override readonly name = 'TroupeError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    /** The option at fault, when the message starts with its name. */
    readonly option?: string,
  ) {
    super(message);
  }
}

export function misuse(message: string): TroupeError {
  return new TroupeError('INVALID_OPTION', message);
}
