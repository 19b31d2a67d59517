/** Room to spare, so that most writes find their place without a copy. */
const GROWTH = 2;

/** UTF-8 that grows at its end. */
export class Bytes {
  /** Lower it to take back what was written. */
  size: number;
  #buffer: Buffer;

  /** `start` may be shared: it has no room to spare, so the first write copies it. */
  constructor(start: Buffer = Buffer.alloc(0)) {
    this.#buffer = start;
    this.size = start.length;
  }

  write(text: string): void {
    const needed = this.size + Buffer.byteLength(text);
    if (needed > this.#buffer.length) {
      const earlier = this.#buffer;
      this.#buffer = Buffer.allocUnsafeSlow(needed * GROWTH);
      earlier.copy(this.#buffer, 0, 0, this.size);
    }
    this.size += this.#buffer.write(text, this.size);
  }

  /** No copy, so a write after `size` was lowered changes it. */
  view(start = 0): Buffer {
    return this.#buffer.subarray(start, this.size);
  }
}
