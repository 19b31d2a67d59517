import type { Entry } from './entries.ts';

/** Where a run writes down what happens, and from where its agents are started again. */
export interface Journal {
  /** Undefined when it is kept in memory. */
  readonly path: string | undefined;
  append(entry: Entry): void;
  /** Writes what is waiting, and says whether all entries so far are safe. */
  flush(): boolean;
  entriesOf(agent: string): Entry[];
  close(): void;
}

/** For a host that names no folder. It survives the death of a thread, and is dropped with its run. */
export function memoryJournal(): Journal {
  const byAgent = new Map<string, Entry[]>();
  return {
    path: undefined,
    append(entry): void {
      if (!('agent' in entry)) return;
      if (!byAgent.get(entry.agent)?.push(entry)) byAgent.set(entry.agent, [entry]);
    },
    flush: () => true,
    entriesOf: (agent) => byAgent.get(agent) ?? [],
    close: () => undefined,
  };
}
