import { randomUUID } from 'node:crypto';
import type { Socket } from 'node:net';
import type { Environment } from '../gateway/connections.ts';

/** Each line of input is a pattern for marks. The end of input, which comes however the engine dies, stands for all. */
const SCRIPT = `engine=$1
sweep() {
  for round in 1 2 3; do
    pids=$(grep -lzxE "TROUPE_OWNER=$engine/($1)" /proc/[0-9]*/environ | cut -d/ -f3)
    [ -n "$pids" ] || break
    kill -KILL $pids
  done
}
while read -r marks; do sweep "$marks"; done
sweep '.*'`;
/** A sweep reads every process of the machine, so owners that end together share one. */
const BATCH_MS = 100;

/**
 * Ends the processes that left their process group, as daemons do. They still carry their owner's mark in their
 * environment, and Linux lets that be searched.
 */
export class Sweeper {
  readonly #id = randomUUID();
  readonly #env: Environment;
  /** An owner that goes on after its end gets a new mark, so that a late sweep spares its new processes. */
  readonly #marks = new Map<string, number>();
  readonly #due: number[] = [];
  #lastMark = 0;
  #input: Socket | undefined;

  constructor(env: Environment) {
    this.#env = env;
  }

  /** The environment for the processes of an owner: an agent, or for a shared server, a run. */
  async envOf(owner: string): Promise<Environment> {
    if (process.platform !== 'linux') return this.#env;
    if (!this.#marks.has(owner)) this.#marks.set(owner, ++this.#lastMark);
    this.#input ??= this.#start();
    return { ...this.#env, TROUPE_OWNER: `${this.#id}/${this.#marks.get(owner)}` };
  }

  async sweep(owner: string): Promise<void> {
    const mark = this.#marks.get(owner);
    this.#marks.delete(owner);
    if (mark && this.#due.push(mark) === 1)
      setTimeout(() => this.#input?.write(`${this.#due.splice(0).join('|')}\n`), BATCH_MS).unref();
  }

  async close(): Promise<void> {
    this.#input?.end();
  }

  #start(): Socket | undefined {
    const { spawn } = process.getBuiltinModule('node:child_process');
    const child = spawn('/bin/sh', ['-c', SCRIPT, 'troupe-sweeper', this.#id], {
      cwd: '/',
      env: { PATH: '/usr/bin:/bin' },
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    child.on('error', () => undefined).unref();
    return (child.stdin as Socket | undefined)?.on('error', () => undefined).unref();
  }
}
