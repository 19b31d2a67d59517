import { Script, type ScriptOptions } from 'node:vm';

const CAPACITY_BYTES = 2 ** 20;
const HEADER_BYTES = 4;
/** The header holds the size of the code, or one of these. */
const [EMPTY, CLAIMED] = [0, -1];

/** Memory in which an engine's first thread leaves its compiled code for the others. */
export function createCodeCache(): SharedArrayBuffer {
  return new SharedArrayBuffer(CAPACITY_BYTES);
}

/** Compiles a script from the cache if it is filled, and fills it if this is the first thread to get here. */
export function compileShared(source: string, options: ScriptOptions, cache: SharedArrayBuffer): Script {
  const header = new Int32Array(cache, 0, 1);
  const size = Atomics.compareExchange(header, 0, EMPTY, CLAIMED);
  const cachedData = size > 0 ? Buffer.from(cache, HEADER_BYTES, size) : undefined;
  const script = new Script(source, { ...options, cachedData });
  const fill = (): void => {
    const code = script.createCachedData();
    if (code.length > CAPACITY_BYTES - HEADER_BYTES) return;
    code.copy(Buffer.from(cache, HEADER_BYTES));
    Atomics.store(header, 0, code.length);
  };
  // V8 compiles a function when it first runs, so this waits until the first agent has started.
  if (size === EMPTY) setTimeout(fill, 5);
  return script;
}
