// The figures that a policy sees. They are kept apart from the records, so that no policy can touch a budget.
import type { Ending } from '../ending.ts';
import type { AgentView, RunView } from '../policies/policy.ts';
import type { Ranker } from './ranker.ts';

type Writable<View> = { -readonly [Field in keyof View]: View[Field] };
type Tally = { agents: number; serviceMs: number };

export class RunStanding {
  readonly view: Writable<RunView>;
  readonly unfinished = new Map<string, Tally>();
  /** One for each queue in which it has agents. */
  readonly watchers = new Set<() => void>();

  constructor(
    readonly ranker: Ranker,
    facts: Pick<RunView, 'id' | 'order' | 'priority' | 'arrivedAt'>,
  ) {
    const { id, order, priority, arrivedAt } = facts;
    const { unfinished } = this;
    const figures = { waitingSince: arrivedAt, serviceMs: 0, pathMs: 0, inputTokens: 0, outputTokens: 0 };
    this.view = { id, order, priority, arrivedAt, unfinished, ...figures };
  }

  changed(): void {
    for (const watcher of this.watchers) watcher();
  }
}

export class Standing {
  readonly view: Writable<AgentView>;
  readonly #parent: Standing | undefined;
  readonly #tally: Tally;

  constructor(
    readonly run: RunStanding,
    parent: Standing | undefined,
    { id, type, model, depth, order, turns }: Pick<AgentView, 'id' | 'type' | 'model' | 'depth' | 'order' | 'turns'>,
  ) {
    const figures = { waitingSince: 0, serviceMs: 0, pathMs: parent?.view.pathMs ?? 0 };
    this.view = { run: run.view, id, type, model, depth, order, turns, wants: 'start', ...figures };
    this.#parent = parent;
    this.#tally = run.unfinished.get(type) ?? { agents: 0, serviceMs: 0 };
    this.#tally.agents++;
    run.unfinished.set(type, this.#tally);
    run.changed();
  }

  served(serviceMs: number, inputTokens: number, outputTokens: number, turns: number): void {
    const [own, whole] = [this.view, this.run.view];
    own.turns = turns;
    own.serviceMs += serviceMs;
    own.pathMs += serviceMs;
    this.#tally.serviceMs += serviceMs;
    whole.serviceMs += serviceMs;
    whole.pathMs = Math.max(whole.pathMs, own.pathMs);
    whole.inputTokens += inputTokens;
    whole.outputTokens += outputTokens;
    this.run.changed();
  }

  ended(ending: Ending): void {
    const { run, view } = this;
    this.#tally.serviceMs -= view.serviceMs;
    if (--this.#tally.agents === 0) run.unfinished.delete(view.type);
    if (this.#parent) this.#parent.view.pathMs = Math.max(this.#parent.view.pathMs, view.pathMs);
    run.ranker.onEnded(view, ending);
    run.changed();
  }
}
