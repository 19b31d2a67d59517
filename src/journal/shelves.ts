// Where saved outputs are kept: beside the journal, or in memory when there is none on disk.
import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';

export interface Shelf {
  readonly folder: string;
  /** Of one output. The rest is dropped. */
  readonly maxCharacters: number;
  /** An output's name is known only at its end. */
  draft(): { write(text: string): void; keepAs(path: string): void };
  read(path: string): Buffer | undefined;
}

const MEMORY_BYTES = 64 * 2 ** 20;

export function diskShelf(folder: string, onFault: (error: unknown) => void): Shelf {
  const attempt = (path: string, write: () => void): void => {
    try {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      write();
    } catch (error) {
      onFault(error);
    }
  };
  return {
    folder,
    maxCharacters: 64_000_000,
    draft(): ReturnType<Shelf['draft']> {
      const draft = join(folder, `${randomUUID()}.part`);
      return {
        write: (text) => attempt(draft, () => appendFileSync(draft, text, { mode: 0o600 })),
        keepAs: (path) => attempt(path, () => renameSync(draft, path)),
      };
    },
    read: (path) => (existsSync(path) ? readFileSync(path) : undefined),
  };
}

/** When it is full, the oldest outputs go. */
export function memoryShelf(folder: string): Shelf {
  const outputs = new Map<string, Buffer>();
  let bytes = 0;
  const keep = (path: string, output: Buffer): void => {
    if (outputs.has(path)) return;
    outputs.set(path, output);
    bytes += output.length;
    for (const [oldest, { length }] of outputs) {
      if (bytes <= MEMORY_BYTES) break;
      outputs.delete(oldest);
      bytes -= length;
    }
  };
  return {
    folder,
    maxCharacters: 4_000_000,
    draft(): ReturnType<Shelf['draft']> {
      const chunks: Buffer[] = [];
      return { write: (text) => chunks.push(Buffer.from(text)), keepAs: (path) => keep(path, Buffer.concat(chunks)) };
    },
    read: (path) => outputs.get(path),
  };
}
