import type { Readable, Writable } from 'node:stream';
import type { ProcessResult } from '../../machines/protocol.ts';
import type { Environment } from '../gateway/connections.ts';

export interface ProcessOptions {
  cwd: string;
  env: Environment;
  signal?: AbortSignal;
  timeoutMs: number;
  input?: string;
  /** Takes standard output as it comes, which is then not kept, and may be longer. */
  onOutput?(text: string): void;
}

/** A program in a process group of its own. The whole group is killed when the program ends. */
export interface Process {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  kill(): void;
  /** Resolves to the exit code, or null after a signal, once its output has been read. */
  ended: Promise<number | null>;
}

const MAX_KEPT_CHARACTERS = 16_000_000;
const MAX_PASSED_CHARACTERS = 64_000_000;
/** After a program is gone, how long to wait for output that something outside its group still holds open. */
const DRAIN_MS = 200;

/** The subshell waits on a pipe from the engine, and kills the group when that closes, however the engine dies. */
const GUARD = '(read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-';

/** A command line that dies with the engine. `redirection` applies to the program. */
export function guarded(argv: string[], redirection = ''): string[] {
  return ['/bin/sh', '-c', `${GUARD} ${redirection}`, 'troupe', ...argv];
}

/** Without --norc, bash takes a socket on its input for a remote login and reads the user's start-up file. */
export function bashCommand(command: string): string[] {
  return ['bash', '--norc', '-c', command];
}

export async function ripgrepPath(): Promise<string> {
  return (await import('@vscode/ripgrep')).rgPath;
}

export async function startProcess([file = '', ...args]: string[], cwd: string, env: Environment): Promise<Process> {
  const { execa } = await import('execa');
  const child = execa(file, args, {
    cwd,
    env,
    extendEnv: false,
    detached: true,
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    buffer: false,
    reject: false,
  });
  if (child.pid === undefined) throw new Error(`${file} could not be started: ${(await child).originalMessage}`);
  const group = -child.pid;
  let drainTimer: NodeJS.Timeout | undefined;
  // Once the group is gone its number can be anyone's, so it is killed for the last time as its leader exits.
  const kill = (): void => (drainTimer ? undefined : killGroup(group));
  child.once('exit', () => {
    kill();
    // The extra hop lets output that is already in the pipe be read, however late the timer fires.
    drainTimer = setTimeout(setImmediate, DRAIN_MS, () => {
      for (const stream of child.stdio) stream?.destroy();
    });
  });
  const ended = child.then(() => {
    clearTimeout(drainTimer);
    return child.exitCode;
  });
  return { stdin: child.stdin, stdout: child.stdout, stderr: child.stderr, kill, ended };
}

/** Runs a program to its end, within limits on time and output. */
export async function runProcess(
  argv: string[],
  { cwd, env, signal, timeoutMs, input, onOutput }: ProcessOptions,
): Promise<ProcessResult> {
  signal?.throwIfAborted();
  const child = await startProcess(argv, cwd, env);
  let stoppedFor: ProcessResult['stoppedFor'];
  const stop = (reason: 'time' | 'output'): void => {
    stoppedFor ??= reason;
    child.kill();
  };
  const timer = setTimeout(stop, timeoutMs, 'time');
  const [stdout, stderr] = [
    collect(child.stdout, () => stop('output'), onOutput),
    collect(child.stderr, () => stop('output')),
  ];
  signal?.addEventListener('abort', child.kill);
  if (signal?.aborted) child.kill();
  child.stdin.end(input);
  const exitCode = await child.ended;
  clearTimeout(timer);
  signal?.removeEventListener('abort', child.kill);
  return { stdout: stdout(), stderr: stderr(), exitCode, stoppedFor };
}

function collect(stream: Readable, onFull: () => void, pass?: (text: string) => void): () => string {
  let kept = '';
  let room = pass ? MAX_PASSED_CHARACTERS : MAX_KEPT_CHARACTERS;
  stream.setEncoding('utf8').on('data', (text: string) => {
    if (room < 0) return;
    if (pass) pass(text);
    else kept += text;
    room -= text.length;
    if (room < 0) onFull();
  });
  return () => kept;
}

function killGroup(group: number): void {
  try {
    process.kill(group, 'SIGKILL');
  } catch {
    // Every process of the group has already gone.
  }
}
