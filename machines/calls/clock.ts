/** Real under the engine, and virtual under the simulator. */
export interface Clock {
  now(): number;
  /** Returns what cancels it. */
  after(delayMs: number, action: () => void): () => void;
  /** In [0, 1). */
  jitter(): number;
}
