import type { AgentScript, Turn } from './scenario.ts';

/** One agent's place in its script. */
export class Itinerary {
  /** How many turns it has taken. */
  position = 0;
  readonly #own: Turn[];
  #ownTaken = 0;
  /** Turns that it has taken on, the next one last. */
  #adopted: Turn[] | undefined;

  constructor({ turns }: AgentScript) {
    this.#own = turns;
  }

  get turn(): Turn | undefined {
    return this.#adopted?.at(-1) ?? this.#own[this.#ownTaken];
  }

  get isAtLastTurn(): boolean {
    return (this.#adopted?.length ?? 0) + this.#own.length - this.#ownTaken <= 1;
  }

  advance(): void {
    this.position++;
    if (!this.#adopted?.pop()) this.#ownTaken++;
  }

  /** A parent that is refused a child is told to do the work itself, so the child's turns come next. */
  adopt(refused: AgentScript[]): void {
    this.#adopted ??= [];
    for (const turn of refused.flatMap(({ turns }) => turns).reverse()) this.#adopted.push(turn);
  }
}
