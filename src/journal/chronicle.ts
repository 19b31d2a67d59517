import { type Recollection, recollect } from '../../machines/steps.ts';
import { type RunResult, totalUsage } from '../engine/results.ts';
import { Dossier } from './dossier.ts';
import { type Entry, type Given, type Header, stepsIn } from './entries.ts';
import type { Journal } from './journal.ts';

/** What a run's entries add up to. */
export class Chronicle {
  header!: Header & { at: number };
  task = '';
  /** The root's definition, unless it is the usual one. */
  root: string | undefined;
  given: Given = { settings: {}, engine: {}, withheld: [] };
  /** In the order in which they were accepted. */
  readonly agents = new Map<string, Dossier>();
  #refusedDelegations = 0;
  #durationMs = 0;
  #lastAt = 0;

  static of(entries: Iterable<Entry>): Chronicle {
    const chronicle = new Chronicle();
    for (const entry of entries) chronicle.apply(entry);
    return chronicle;
  }

  apply(entry: Entry): void {
    // The time between one process and the next is not the run's.
    if (entry.type !== 'run' && entry.type !== 'resumed') this.#durationMs += Math.max(0, entry.at - this.#lastAt);
    this.#lastAt = entry.at;
    if (entry.type === 'run') this.header = entry;
    if (entry.type === 'begun') [this.task, this.root] = [entry.task, entry.root];
    if ('given' in entry) this.given = entry.given;
    if (entry.type === 'refused') this.#refusedDelegations++;
    if (entry.type === 'accepted') {
      const parent = this.agents.get(entry.facts.parentId ?? '');
      this.agents.set(entry.agent, new Dossier(entry.agent, entry, entry.task ?? this.task, parent));
    }
    if ('agent' in entry) this.agents.get(entry.agent)?.apply(entry);
  }

  result(): RunResult {
    const agents = [...this.agents.values()].map(({ outcome }) => outcome);
    const [root = { status: 'cancelled', reason: 'interrupted', text: '' }] = agents;
    return {
      runId: this.header.id,
      status: root.status,
      ...('reason' in root && { reason: root.reason }),
      ...('error' in root && { error: root.error }),
      text: root.text,
      ...('output' in root && { output: root.output }),
      simulated: this.header.simulated,
      durationMs: this.#durationMs,
      usage: totalUsage(agents),
      refusedDelegations: this.#refusedDelegations,
      agents,
    } as RunResult;
  }
}

/** An agent's context as of its first `entries`. A fork's starts from its parent's lines, which are not copied. */
export function recollectionOf(
  { facts, errand, parent, brief }: Dossier,
  journal: Pick<Journal, 'entriesOf'>,
  preambleCharacters: number,
  entries?: number,
): Recollection {
  const origin =
    errand?.isFork && parent ? recollectionOf(parent, journal, preambleCharacters, errand.forkAt) : undefined;
  return recollect(brief, preambleCharacters, stepsIn(journal.entriesOf(facts.id).slice(0, entries)), origin);
}
