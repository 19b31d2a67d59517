import TinyQueue from 'tinyqueue';
import type { AgentView } from '../policies/policy.ts';
import type { RunStanding, Standing } from './standing.ts';

interface Entry<Item> {
  item: Item;
  standing: Standing;
  rank: number[];
  since: number;
  order: number;
}

/** The entries of one run. */
interface Line<Item> {
  run: RunStanding;
  entries: TinyQueue<Entry<Item>>;
  since: number;
  /** Its one front that is not out of date. */
  front?: Front<Item>;
  watcher(): void;
}

/** A run's first entry, with the rank that the run had then. */
export interface Front<Item> {
  runRank: number[];
  entry: Entry<Item>;
  line: Line<Item>;
}

/** What waits, in its policy's order. It is a heap of runs over a heap for each, so a change in a run moves one entry. */
export class PolicyQueue<Item> {
  /** Those that have left count until they reach the front. */
  length = 0;
  readonly #hasLeft: (item: Item) => boolean;
  readonly #lines = new Map<RunStanding, Line<Item>>();
  readonly #changed = new Set<Line<Item>>();
  #fronts = new TinyQueue<Front<Item>>([], compareFronts);

  constructor(hasLeft: (item: Item) => boolean) {
    this.#hasLeft = hasLeft;
  }

  push(item: Item, standing: Standing, wants: AgentView['wants'], since: number): void {
    const { run, figures } = standing;
    const line = this.#lines.get(run) ?? this.#open(run, since);
    figures.wants = wants;
    figures.waitingSince = since;
    line.entries.push({ item, standing, rank: run.ranker.rankAgent(standing), since, order: figures.order });
    this.length++;
    this.#changed.add(line);
  }

  peek(): Front<Item> | undefined {
    while (this.length > 0) {
      if (this.#changed.size > 0) this.#rankAgain();
      const front = this.#fronts.peek() as Front<Item>;
      if (front.line.front !== front) this.#fronts.pop();
      else if (this.#hasLeft(front.entry.item)) this.#removeFirstOf(front.line);
      else return front;
    }
    return undefined;
  }

  /** `front` is what `peek` has just given. */
  take({ line, entry }: Front<Item>, now: number): Item {
    this.#removeFirstOf(line);
    line.since = now;
    line.run.ranker.onPicked(entry.standing);
    return entry.item;
  }

  #open(run: RunStanding, since: number): Line<Item> {
    const entries = new TinyQueue<Entry<Item>>([], compareEntries);
    const line: Line<Item> = { run, entries, since, front: undefined, watcher: () => this.#changed.add(line) };
    this.#lines.set(run, line);
    run.watchers.add(line.watcher);
    return line;
  }

  #removeFirstOf(line: Line<Item>): void {
    this.#fronts.pop();
    this.length--;
    line.entries.pop();
    line.front = undefined;
    if (line.entries.length > 0) this.#changed.add(line);
    else {
      this.#lines.delete(line.run);
      line.run.watchers.delete(line.watcher);
    }
  }

  #rankAgain(): void {
    for (const line of this.#changed) {
      const { run, entries, since } = line;
      run.figures.waitingSince = since;
      line.front = { runRank: run.ranker.rankRun(run), entry: entries.peek() as Entry<Item>, line };
      this.#fronts.push(line.front);
    }
    this.#changed.clear();
    // Old fronts that rank late would never surface, and would pile up.
    if (this.#fronts.length > 2 * this.#lines.size + 16) {
      const current = Array.from(this.#lines.values(), ({ front }) => front as Front<Item>);
      this.#fronts = new TinyQueue(current, compareFronts);
    }
  }
}

export function compareFronts<Item>(a: Front<Item>, b: Front<Item>): number {
  return compareRanks(a.runRank, b.runRank) || compareEntries(a.entry, b.entry);
}

function compareEntries<Item>(a: Entry<Item>, b: Entry<Item>): number {
  return compareRanks(a.rank, b.rank) || a.since - b.since || a.order - b.order;
}

export function compareRanks(a: number[], b: number[]): number {
  for (let index = 0; index < a.length || index < b.length; index++) {
    const mine = a[index] ?? 0;
    const theirs = b[index] ?? 0;
    if (mine !== theirs) return mine < theirs ? -1 : 1;
  }
  return 0;
}
