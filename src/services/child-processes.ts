// Children of this very process, which is the host or the launcher.
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import type { ProcessResult } from '../../machines/protocol.ts';
import type { Environment } from '../gateway/connections.ts';
import { OFFER_PIPES, type Streams, takePipes } from './pipes.ts';

export interface ProcessOptions {
  cwd: string;
  env: Environment;
  signal?: AbortSignal;
  timeoutMs: number;
  input?: string;
  /** Takes standard output as it comes, which is then not kept, and may be longer. A promise holds back the rest. */
  onOutput?(text: string): void | Promise<void>;
}

/** A program in a process group of its own. The whole group is killed when the program ends. */
export interface Process extends Streams {
  kill(): void;
  /** Stops reading standard output, so that the program waits. */
  holdOutput(until: Promise<void>): void;
  /** Resolves to the exit code, or null after a signal, once its output has been read. */
  ended: Promise<number | null>;
}

const MAX_KEPT_CHARACTERS = 16_000_000;
const MAX_PASSED_CHARACTERS = 64_000_000;
/** After a program is gone, how long to wait for output that something outside its group still holds open. */
const DRAIN_MS = 200;

export async function startChild([file = '', ...args]: string[], cwd: string, env: Environment): Promise<Process> {
  // Not execa, which costs more than the fork itself. The fourth pipe is the one that a guard watches.
  const { spawn } = process.getBuiltinModule('node:child_process');
  const child = spawn(file, args, { cwd, env, detached: true, stdio: ['pipe', 'pipe', 'pipe', 'pipe'] });
  if (child.pid === undefined)
    throw new Error(`${file} could not be started in ${cwd}: ${(await once(child, 'error'))[0].code}`);
  const { pid } = child;
  const [exited, closed] = [once(child, 'exit'), once(child, 'close')];
  const { stdin, stdout, stderr } = OFFER_PIPES && args[1]?.startsWith(OFFER_PIPES) ? await takePipes(child) : child;
  const outputs = [stdout, stderr];
  // A program need not read its input.
  stdin.on('error', () => undefined);
  let drainTimer: NodeJS.Timeout | undefined;
  // Once the group is gone its number can be anyone's, so it is killed for the last time as its leader exits.
  const kill = (): void => (drainTimer ? undefined : killGroup(pid));
  void exited.then(() => {
    kill();
    stdin.destroy();
    for (const output of outputs) output.resume();
    // The extra hop lets output that is already in the pipe be read, however late the timer fires.
    drainTimer = setTimeout(setImmediate, DRAIN_MS, () => {
      for (const stream of [...child.stdio, ...outputs]) stream?.destroy();
    });
  });
  const drained = outputs.map((output) => output.closed || new Promise((resolve) => output.once('close', resolve)));
  const ended = Promise.all([closed, ...drained]).then(() => {
    clearTimeout(drainTimer);
    return child.exitCode;
  });
  const holdOutput = (until: Promise<void>): void => {
    // What a program has left behind is little, and must be read before the drain ends.
    if (!drainTimer) stdout.pause();
    void until.then(() => stdout.resume());
  };
  return { stdin, stdout, stderr, kill, holdOutput, ended };
}

/** Runs a program to its end, within limits on time and output. */
export async function runChild(
  argv: string[],
  { cwd, env, signal, timeoutMs, input, onOutput }: ProcessOptions,
): Promise<ProcessResult> {
  const child = await startChild(argv, cwd, env);
  let stoppedFor: ProcessResult['stoppedFor'];
  const stop = (reason: 'time' | 'output'): void => {
    stoppedFor ??= reason;
    child.kill();
  };
  const timer = setTimeout(stop, timeoutMs, 'time');
  const pass = (text: string): void => {
    const taken = onOutput?.(text);
    if (taken instanceof Promise) child.holdOutput(taken);
  };
  const [stdout, stderr] = [
    collect(child.stdout, () => stop('output'), onOutput && pass),
    collect(child.stderr, () => stop('output')),
  ];
  signal?.addEventListener('abort', child.kill);
  if (signal?.aborted) child.kill();
  if (input) child.stdin.end(input);
  else child.stdin.destroy();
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

function killGroup(leader: number): void {
  try {
    process.kill(-leader, 'SIGKILL');
  } catch {
    // Every process of the group has already gone.
  }
}
