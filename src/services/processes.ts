import type { ProcessResult } from '../../machines/protocol.ts';

export interface ProcessOptions {
  cwd: string;
  env: Record<string, string | undefined>;
  signal: AbortSignal;
}

const MAX_OUTPUT_BYTES = 16 * 2 ** 20;
const SEARCH_TIMEOUT_MS = 60_000;
/** After a command is gone, how long to wait for output that something outside its group still holds open. */
const DRAIN_MS = 200;

/**
 * Runs "$1" with its errors in line with its output. The subshell waits on a pipe from the engine, and kills the
 * process group when that closes, so no command outlives the engine however the engine dies.
 */
const GUARDED_SHELL = '(read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec bash -c "$1" 2>&1 3<&-';

export function runShell(command: string, timeoutMs: number, options: ProcessOptions): Promise<ProcessResult> {
  return runProcess('bash', ['-c', GUARDED_SHELL, 'bash', command], timeoutMs, options);
}

export async function runRipgrep(args: string[], options: ProcessOptions): Promise<ProcessResult> {
  const { rgPath } = await import('@vscode/ripgrep');
  return runProcess(rgPath, args, SEARCH_TIMEOUT_MS, options);
}

/** Runs a program in a process group of its own, and resolves once that whole group has been killed. */
async function runProcess(
  file: string,
  args: string[],
  timeoutMs: number,
  { cwd, env, signal }: ProcessOptions,
): Promise<ProcessResult> {
  const { execa } = await import('execa');
  signal.throwIfAborted();
  const child = execa(file, args, {
    cwd,
    env,
    extendEnv: false,
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    buffer: false,
    reject: false,
  });
  if (child.pid === undefined) throw new Error(`${file} could not be started: ${(await child).originalMessage}`);

  const group = -child.pid;
  let stoppedFor: ProcessResult['stoppedFor'];
  let drainTimer: NodeJS.Timeout | undefined;
  const kill = (): void => killGroup(group);
  const stop = (reason: 'time' | 'output'): void => {
    stoppedFor ??= reason;
    kill();
  };
  const timer = setTimeout(stop, timeoutMs, 'time');
  const [stdout, stderr] = [child.stdout, child.stderr].map((stream) => collect(stream, () => stop('output')));
  signal.addEventListener('abort', kill);
  child.once('exit', () => {
    clearTimeout(timer);
    signal.removeEventListener('abort', kill);
    kill();
    // The extra hop lets output that is already in the pipe be read, however late the timer fires.
    drainTimer = setTimeout(setImmediate, DRAIN_MS, () => {
      for (const stream of child.stdio) stream?.destroy();
    });
  });

  await child;
  clearTimeout(drainTimer);
  return { stdout: stdout?.() ?? '', stderr: stderr?.() ?? '', exitCode: child.exitCode, stoppedFor };
}

function collect(stream: NodeJS.ReadableStream, onFull: () => void): () => string {
  const chunks: Buffer[] = [];
  let bytes = 0;
  stream.on('data', (chunk: Buffer) => {
    if (bytes > MAX_OUTPUT_BYTES) return;
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > MAX_OUTPUT_BYTES) onFull();
  });
  return () => Buffer.concat(chunks).toString();
}

function killGroup(group: number): void {
  try {
    process.kill(group, 'SIGKILL');
  } catch {
    // Every process of the group has already gone.
  }
}
