import { randomUUID } from 'node:crypto';
import type { Socket } from 'node:net';
import type { Environment } from '../gateway/connections.ts';

/** Each line of input is a mark. The end of input, which comes however the engine dies, stands for all of its marks. */
const SCRIPT = `sweep() {
  for round in 1 2 3; do
    pids=$(grep -lzF "TROUPE_OWNER=$1" /proc/[0-9]*/environ | cut -d/ -f3)
    [ -n "$pids" ] || break
    kill -KILL $pids
  done
}
while read -r mark; do sweep "$mark"; done
sweep "$1"`;

/**
 * Ends the processes that left their process group, as daemons do. They still carry their owner's mark in their
 * environment, and Linux lets that be searched.
 */
export class Sweeper {
  readonly #id = randomUUID();
  readonly #env: Environment;
  readonly #owners = new Set<string>();
  #input: Promise<Socket> | undefined;

  constructor(env: Environment) {
    this.#env = env;
  }

  /** The environment for the processes of an owner: an agent, or for a shared server, a run. */
  async envOf(owner: string): Promise<Environment> {
    if (process.platform !== 'linux') return this.#env;
    this.#owners.add(owner);
    this.#input ??= this.#start();
    await this.#input;
    return { ...this.#env, TROUPE_OWNER: `${this.#id}/${owner};` };
  }

  async sweep(owner: string): Promise<void> {
    if (this.#owners.delete(owner)) (await this.#input)?.write(`${this.#id}/${owner};\n`);
  }

  async close(): Promise<void> {
    (await this.#input)?.end();
  }

  async #start(): Promise<Socket> {
    const { execa } = await import('execa');
    const env = { PATH: '/usr/bin:/bin' };
    const options = {
      cwd: '/',
      env,
      extendEnv: false,
      detached: true,
      reject: false,
      stdout: 'ignore',
      stderr: 'ignore',
    } as const;
    const child = execa('/bin/sh', ['-c', SCRIPT, 'troupe-sweeper', `${this.#id}/`], options);
    child.unref();
    return (child.stdin as Socket).unref();
  }
}
