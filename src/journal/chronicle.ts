import type { Ending } from '../../machines/ending.ts';
import { type Recollection, recollect } from '../../machines/steps.ts';
import { endingOf, itemResultOf, tally } from '../engine/items.ts';
import { type ItemResult, type RunResult, totalUsage } from '../engine/results.ts';
import { Dossier } from './dossier.ts';
import { type Entry, type Given, type Header, stepsIn } from './entries.ts';
import type { Journal } from './journal.ts';
import { callOfItem, itemAt, MAP_CALL, type Plan } from './plan.ts';

/** What a run's entries add up to. */
export class Chronicle {
  header!: Header & { at: number };
  task = '';
  /** The root's definition, unless it is the usual one. */
  root: string | undefined;
  /** Set for a map. Its root has the same one. */
  plan: Plan | undefined;
  given: Given = { settings: {}, engine: {}, withheld: [], withheldOptions: [] };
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
    if (entry.type === 'resumed') this.#endLives();
    this.#lastAt = entry.at;
    if (entry.type === 'run') this.header = entry;
    if (entry.type === 'begun') [this.task, this.root] = [entry.task, entry.root];
    if (entry.type === 'begun' && entry.plan) this.plan = { ...entry.plan, items: [...entry.plan.items] };
    if (entry.type === 'listed') this.plan?.items.push(...entry.items);
    if ('given' in entry) this.given = entry.given;
    if (entry.type === 'refused') this.#refusedDelegations++;
    if (entry.type === 'accepted') {
      const parent = this.agents.get(entry.facts.parentId ?? '');
      this.agents.set(entry.agent, new Dossier(entry.agent, entry, entry.task ?? this.task, parent));
      if (!parent && this.plan) this.agents.get(entry.agent)?.plans.set(MAP_CALL, this.plan);
    }
    if ('agent' in entry) this.agents.get(entry.agent)?.apply(entry);
  }

  /** The run is taken to be over. */
  result(): RunResult {
    this.#endLives();
    const agents = [...this.agents.values()].map(({ outcome }) => outcome);
    const [root = { status: 'cancelled', reason: 'interrupted', text: '' } as const] = agents;
    const items = this.plan && this.#itemsOf(this.plan, endingOf(root));
    return {
      runId: this.header.id,
      ...endingOf(root),
      text: items ? tally(items) : root.text,
      ...('output' in root && { output: root.output }),
      simulated: this.header.simulated,
      durationMs: this.#durationMs,
      usage: totalUsage(agents),
      refusedDelegations: this.#refusedDelegations,
      agents,
      ...(items && { items }),
    };
  }

  /** The last entry is the last sign of life of those that have no ending. */
  #endLives(): void {
    for (const { lifetime } of this.agents.values()) if (lifetime.endedAt === null) lifetime.end(this.#lastAt);
  }

  #itemsOf(plan: Plan, ending: Ending): ItemResult[] {
    const byCall = this.agents.get('1')?.byCall;
    const unstarted: Ending = ending.status === 'failed' ? { status: 'cancelled', reason: 'parent' } : ending;
    return plan.items.map((_, index) =>
      itemResultOf(itemAt(plan, index).item, byCall?.get(callOfItem(MAP_CALL, index)), unstarted),
    );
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
