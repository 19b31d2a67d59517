import { randomUUID } from 'node:crypto';
import { TroupeError } from '../errors.ts';
import type { RunOptions, RunSettings } from '../options.ts';
import { parseRunOptions, runSettingsIn } from '../parse-options.ts';
import { overriding } from './given.ts';
import type { RunLog } from './run.ts';
import type { Run } from './run-handle.ts';
import type { Starter } from './starter.ts';

export interface ConversationOptions extends Omit<RunOptions, 'schema' | 'signal'> {
  /** A run in `journalDir` to go on with: its id, the start of its id, or `last`. */
  resume?: string;
}

/** One root agent that keeps its context over many turns of the user's. It is journalled as one run. */
export interface Conversation {
  /** Its run's, known from the start. Nothing is recorded under it until the first turn. */
  readonly id: string;
  /**
   * One turn, with these options over the conversation's. The result's `text` is this turn's answer; its `agents` and
   * `usage` cover all turns. Throws a `TroupeError` at once if it cannot start, or if the last turn is still running.
   */
  say<Output = unknown>(message: string, options?: RunOptions<Output>): Run<Output>;
}

/** What the next turn starts from. */
export interface Past {
  id: string;
  /** Absent until this conversation has had a turn. */
  log?: RunLog;
  /** What all its turns keep of a recorded run's settings. */
  kept?: RunSettings;
}

export type Start = <Output>(
  open: (starter: Starter, own: RunOptions) => RunLog,
  options?: RunOptions<Output>,
) => Run<Output>;

/** `find` resolves what the user called a recorded run. */
export function createConversation(
  { resume, ...base }: ConversationOptions,
  start: Start,
  find: (id: string) => string,
): Conversation {
  parseRunOptions(base);
  let past: Past | undefined = resume === undefined ? undefined : { id: find(String(resume)) };
  const runId = past?.id ?? randomUUID();
  let isBusy = false;

  function open(starter: Starter, message: string, own: RunOptions): RunLog {
    const log = past ? starter.goOn(past, message, own) : starter.beginConversation(message, own, runId);
    past = { ...past, id: log.id, log };
    return log;
  }

  return {
    id: runId,
    say<Output>(message: string, options?: RunOptions<Output>): Run<Output> {
      if (isBusy)
        throw new TroupeError(
          'RUN_IN_USE',
          'The last turn is still running. Await its result, or steer it with send().',
        );
      const text = typeof message === 'string' ? message.toWellFormed() : '';
      const given = parseRunOptions(options ?? {});
      const own = { ...given, ...runSettingsIn(overriding(base, [given])) };
      const run = start<Output>((starter, all) => open(starter, text, all), own as RunOptions<Output>);
      isBusy = true;
      void run.result.then(() => {
        isBusy = false;
      });
      return run;
    },
  };
}
