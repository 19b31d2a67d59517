import { closeSync, openSync, readSync } from 'node:fs';
import type { Entry } from './entries.ts';
import { damaged, decodeLines, type Line } from './lines.ts';

const CHUNK_BYTES = 2 ** 20;

/** Reads a journal of any size. It keeps only where each agent's lines are, so no history stays in memory. */
export class JournalReader {
  /** Up to and with the line feed of the last whole line. */
  size = 0;
  checksum = 0;
  /** By agent: each line's start, and then its end. */
  readonly #places = new Map<string, number[]>();

  constructor(readonly path: string) {}

  /** Every entry, in order. Throws a `TroupeError` at damage. */
  *replay(): Generator<Entry, void> {
    let count = 0;
    for (const line of decodeLines(chunksOf(this.path), this.path)) {
      if (++count === 2 && line.entry.type !== 'begun') throw damaged(this.path, 2);
      if (line.start >= this.size) this.note(line);
      yield line.entry;
    }
    if (count < 2) throw damaged(this.path, 2);
  }

  /** Takes in the line that follows those that it knows. */
  note({ entry, start, end, checksum }: Line): void {
    [this.size, this.checksum] = [end + 1, checksum];
    if (!('agent' in entry)) return;
    if (!this.#places.get(entry.agent)?.push(start, end)) this.#places.set(entry.agent, [start, end]);
  }

  /** A writer lends its `open` file, which outlasts the path. */
  entriesOf(agent: string, open?: number): Entry[] {
    const [places, file] = [this.#places.get(agent) ?? [], open ?? openSync(this.path, 'r')];
    try {
      return Array.from({ length: places.length / 2 }, (_, line) => {
        const [start = 0, end = 0] = places.slice(2 * line, 2 * line + 2);
        return JSON.parse(bytesAt(file, start, end - start).toString());
      });
    } finally {
      if (file !== open) closeSync(file);
    }
  }
}

export function* chunksOf(path: string, start = 0, chunkBytes = CHUNK_BYTES): Generator<Buffer, void> {
  const file = openSync(path, 'r');
  try {
    for (let position = start; ; ) {
      const chunk = bytesAt(file, position, chunkBytes);
      if (chunk.length === 0) return;
      position += chunk.length;
      yield chunk;
    }
  } finally {
    closeSync(file);
  }
}

function bytesAt(file: number, position: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  return bytes.subarray(0, readSync(file, bytes, 0, length, position));
}
