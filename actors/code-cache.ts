import { Script, type ScriptOptions } from 'node:vm';

/** V8 compiles a function when it first runs, so a thread has more to share at each stage. */
const STAGES = ['agent-started', 'agent-ended'] as const;
const SLOT_BYTES = 2 ** 19;
const HEADER_BYTES = 4 * STAGES.length;
/** The header holds the size of each stage's code, or one of these. */
const [EMPTY, CLAIMED] = [0, -1];

export interface SharedScript {
  script: Script;
  /** Leaves the code that is compiled by now for later threads, if this thread is the first to get this far. */
  reach(stage: (typeof STAGES)[number]): void;
}

/** Memory in which an engine's first threads leave their compiled code for the others. */
export function createCodeCache(): SharedArrayBuffer {
  return new SharedArrayBuffer(HEADER_BYTES + STAGES.length * SLOT_BYTES);
}

/** Compiles a script from the fullest code in the cache. */
export function compileShared(source: string, options: ScriptOptions, cache: SharedArrayBuffer): SharedScript {
  const sizes = new Int32Array(cache, 0, STAGES.length);
  const slot = (index: number, size: number): Buffer => Buffer.from(cache, HEADER_BYTES + index * SLOT_BYTES, size);
  const best = STAGES.findLastIndex((_, index) => Atomics.load(sizes, index) > 0);
  const cachedData = best < 0 ? undefined : slot(best, Atomics.load(sizes, best));
  const script = new Script(source, { ...options, cachedData });
  return {
    script,
    reach(stage): void {
      const index = STAGES.indexOf(stage);
      if (Atomics.compareExchange(sizes, index, EMPTY, CLAIMED) !== EMPTY) return;
      const code = script.createCachedData();
      if (code.length <= SLOT_BYTES) Atomics.store(sizes, index, code.copy(slot(index, code.length)));
    },
  };
}
