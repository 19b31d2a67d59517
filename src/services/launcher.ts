import type { ChildProcess } from 'node:child_process';
import { createRequire } from 'node:module';
import type { ProcessResult } from '../../machines/protocol.ts';
import type { ProcessOptions } from './child-processes.ts';

export type Order = { id: number } & (
  | { type: 'run'; argv: string[]; options: ProcessOptions; passesOutput: boolean }
  | { type: 'kill' }
);

export type Report = { id: number } & (
  | { type: 'output'; text: string }
  | { type: 'ended'; result: ProcessResult }
  | { type: 'failed'; error: string }
);

/** The host's end of a small process that forks in its place. */
export class Launcher {
  isAlive = true;
  readonly #process: ChildProcess;
  readonly #listeners = new Map<number, (report: Report) => void>();
  #orders = 0;

  constructor() {
    const { fork } = process.getBuiltinModule('node:child_process');
    this.#process = fork(createRequire(import.meta.url).resolve('#launcher'), {
      cwd: '/',
      // The host's environment holds keys. Each order brings its own.
      env: { LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH },
      execArgv: ['--max-semi-space-size=1'],
      // Out of reach of the terminal's Ctrl-C, which is the host's to handle.
      detached: true,
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    this.#process.on('message', (report: Report) => this.#listeners.get(report.id)?.(report));
    for (const event of ['error', 'disconnect']) this.#process.on(event, () => this.#lose());
    this.#process.unref();
  }

  run(argv: string[], { signal, onOutput, ...options }: ProcessOptions): Promise<ProcessResult> {
    const id = this.#orders++;
    const kill = (): void => this.#send({ type: 'kill', id });
    return new Promise<ProcessResult>((resolve, reject) => {
      this.#listeners.set(id, (report) => {
        if (report.type === 'output') void onOutput?.(report.text);
        else if (report.type === 'ended') resolve(report.result);
        else reject(new Error(report.error));
      });
      this.#process.channel?.ref();
      this.#send({ type: 'run', id, argv, options, passesOutput: onOutput !== undefined });
      signal?.addEventListener('abort', kill);
    }).finally(() => {
      signal?.removeEventListener('abort', kill);
      this.#listeners.delete(id);
      if (this.#listeners.size === 0) this.#process.channel?.unref();
    });
  }

  close(): void {
    this.#process.kill('SIGKILL');
  }

  #send(order: Order): void {
    if (this.#process.connected) this.#process.send(order);
  }

  #lose(): void {
    this.isAlive = false;
    this.close();
    const error = 'The process that runs commands died, so this one was ended. It may have done part of its work.';
    for (const [id, listener] of this.#listeners) listener({ type: 'failed', id, error });
  }
}
