// The figures that a policy sees. It is shown copies, so that nothing it does to them can reach the supervisor.
import type { Ending } from '../ending.ts';
import type { AgentView, RunView } from '../policies/policy.ts';
import type { Ranker } from './ranker.ts';

type Writable<View> = { -readonly [Field in keyof View]: View[Field] };
type Tally = { agents: number; serviceMs: number };

export class RunStanding {
  readonly figures: Writable<Omit<RunView, 'unfinished'>> & { unfinished: Map<string, Tally> };
  /** One for each queue in which it has agents. */
  readonly watchers = new Set<() => void>();
  #view: RunView | undefined;

  constructor(
    readonly ranker: Ranker,
    { id, order, priority, arrivedAt }: Pick<RunView, 'id' | 'order' | 'priority' | 'arrivedAt'>,
  ) {
    const served = { serviceMs: 0, pathMs: 0, inputTokens: 0, outputTokens: 0 };
    this.figures = { id, order, priority, arrivedAt, waitingSince: arrivedAt, unfinished: new Map(), ...served };
  }

  /** The same object each time, brought up to date. */
  show(): RunView {
    this.#view = this.#view ? Object.assign(this.#view, this.figures) : { ...this.figures };
    return this.#view;
  }

  changed(): void {
    for (const watcher of this.watchers) watcher();
  }
}

export class Standing {
  readonly figures: Writable<Omit<AgentView, 'run'>>;
  readonly #parent: Standing | undefined;
  readonly #tally: Tally;
  #view: AgentView | undefined;

  constructor(
    readonly run: RunStanding,
    parent: Standing | undefined,
    { id, type, model, depth, order, turns }: Pick<AgentView, 'id' | 'type' | 'model' | 'depth' | 'order' | 'turns'>,
  ) {
    const [pathMs, { unfinished }] = [parent?.figures.pathMs ?? 0, run.figures];
    this.figures = { id, type, model, depth, order, turns, wants: 'start', waitingSince: 0, serviceMs: 0, pathMs };
    this.#parent = parent;
    this.#tally = unfinished.get(type) ?? { agents: 0, serviceMs: 0 };
    this.#tally.agents++;
    unfinished.set(type, this.#tally);
    run.changed();
  }

  show(): AgentView {
    const run = this.run.show();
    this.#view = this.#view ? Object.assign(this.#view, this.figures) : { run, ...this.figures };
    return this.#view;
  }

  served(serviceMs: number, inputTokens: number, outputTokens: number, turns: number): void {
    const [own, whole] = [this.figures, this.run.figures];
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
    const { run, figures } = this;
    this.#tally.serviceMs -= figures.serviceMs;
    if (--this.#tally.agents === 0) run.figures.unfinished.delete(figures.type);
    if (this.#parent) this.#parent.figures.pathMs = Math.max(this.#parent.figures.pathMs, figures.pathMs);
    run.ranker.onEnded(this, ending);
    run.changed();
  }
}
