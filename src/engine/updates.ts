import { setTimeout as sleep } from 'node:timers/promises';
import { enablePatches, type Patch, produceWithPatches } from 'immer';
import type { RunSnapshot } from './results.ts';

export interface Update {
  snapshot: RunSnapshot;
  /** They turn the last update's snapshot into this one. The first update's replace the whole. */
  patches: Patch[];
}

const PAUSE_MS = 50;

/** It looks only when its reader is ready, so a slow one gets fewer updates and loses nothing. */
export async function* updatesOf(look: () => RunSnapshot, result: Promise<unknown>): AsyncGenerator<Update, void> {
  enablePatches();
  const ended = new AbortController();
  void result.then(() => ended.abort());
  let last = look();
  yield { snapshot: last, patches: [{ op: 'replace', path: [], value: last }] };
  for (let isLast = false; !isLast; ) {
    await sleep(PAUSE_MS, undefined, { signal: ended.signal }).catch(() => undefined);
    isLast = ended.signal.aborted;
    const snapshot = look();
    const patches = snapshot === last ? [] : patchesBetween(last, snapshot);
    last = snapshot;
    if (patches.length > 0) yield { snapshot, patches };
  }
}

function patchesBetween(earlier: RunSnapshot, later: RunSnapshot): Patch[] {
  return produceWithPatches(earlier, ({ agents }) => {
    for (const [id, agent] of Object.entries(later.agents)) {
      if (agent === earlier.agents[id]) continue;
      const known = agents[id];
      // Field by field, so that the patches hold only what has changed.
      if (known) Object.assign(known, agent, { usage: Object.assign(known.usage, agent.usage) });
      else agents[id] = agent;
    }
  })[1];
}
