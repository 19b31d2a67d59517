/** Adds up the stretches of time for which it runs. */
export class Stopwatch {
  #totalMs = 0;
  #since: number | undefined;

  get running(): boolean {
    return this.#since !== undefined;
  }

  set(running: boolean, now: number): void {
    this.#totalMs = this.read(now);
    this.#since = running ? now : undefined;
  }

  read(now: number): number {
    return this.#totalMs + now - (this.#since ?? now);
  }
}
