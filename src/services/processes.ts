import type { ProcessResult } from '../../machines/protocol.ts';
import { type ProcessOptions, runChild } from './child-processes.ts';
import { Launcher } from './launcher.ts';
import { OFFER_PIPES } from './pipes.ts';

/** The subshell waits on a pipe from its parent, and kills the group when that closes, however the engine dies. */
const GUARD = '(read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-';
/** Starting the launcher costs about as much as this many forks of the host. */
const FORKS_BEFORE_LAUNCHER = 8;
/** A burst is over when no process has started or run for this long. */
const LULL_MS = 2000;

let burst: { started: number; running: number; launcher?: Launcher; lull: NodeJS.Timeout } | undefined;

/**
 * Runs a program to its end, within limits on time and output. A fork blocks the host, and so every model stream, for
 * a time that grows with its memory. So all but the first few processes of a burst are left to the launcher.
 */
export async function runProcess(argv: string[], options: ProcessOptions): Promise<ProcessResult> {
  options.signal?.throwIfAborted();
  burst ??= { started: 0, running: 0, lull: setTimeout(endBurst, LULL_MS).unref() };
  const own = burst;
  if (++own.started > FORKS_BEFORE_LAUNCHER && !own.launcher?.isAlive) own.launcher = new Launcher();
  own.running++;
  try {
    return await (own.launcher?.run(argv, options) ?? runChild(argv, options));
  } finally {
    own.running--;
    own.lull.refresh();
  }
}

function endBurst(): void {
  if (burst?.running) return;
  burst?.launcher?.close();
  burst = undefined;
}

/** A command line that dies with the engine. `redirection` applies to the program. */
export function guarded(argv: string[], redirection = ''): string[] {
  return ['/bin/sh', '-c', `${OFFER_PIPES ?? ''}${GUARD} ${redirection}`, 'troupe', ...argv];
}

/** Without --norc, bash takes a socket on its input for a remote login and reads the user's start-up file. */
export function bashCommand(command: string): string[] {
  return ['bash', '--norc', '-c', command];
}
