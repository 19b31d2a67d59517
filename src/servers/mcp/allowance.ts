import { EventEmitter, once } from 'node:events';
import { formatCost, type Limit, type RunSettings, TroupeError, totalTokens, type Usage } from '../../index.ts';

const CAPS = ['maxCost', 'maxTokens'] as const;
const FLAGS = { maxCost: '--max-cost', maxTokens: '--max-tokens' };
const SCOPE = 'It covers all calls together, and starts afresh when the user restarts the server.';

type Cap = (typeof CAPS)[number];
export type Caps = Pick<RunSettings, Cap>;

/** The server's caps on cost and tokens, which hold for all of its calls together. */
export class Allowance {
  readonly #caps: Caps;
  readonly #spent = { maxCost: 0, maxTokens: 0 };
  /** Of the calls at work. */
  readonly #shares = new Set<Caps>();
  readonly #returns = new EventEmitter().setMaxListeners(0);

  constructor(caps: Caps) {
    this.#caps = caps;
  }

  /** Sets aside what a call asks for, or else all that is left. It waits while other calls hold too much of that. */
  async take(asked: Caps, signal: AbortSignal): Promise<Caps> {
    while (true) {
      signal.throwIfAborted();
      const share = { maxCost: this.#shareOf('maxCost', asked), maxTokens: this.#shareOf('maxTokens', asked) };
      if (CAPS.every((cap) => this.#setAside(cap) + (share[cap] ?? 0) <= this.#left(cap))) {
        this.#shares.add(share);
        return share;
      }
      await once(this.#returns, 'returned', { signal });
    }
  }

  /** `usage` is absent if the call started no run. */
  giveBack(share: Caps, usage: Usage | undefined): void {
    this.#shares.delete(share);
    this.#spent.maxCost += usage?.costUsd ?? 0;
    this.#spent.maxTokens += usage ? totalTokens(usage) : 0;
    this.#returns.emit('returned');
  }

  /** For a caller whose run has reached that limit: it may have been the server's. */
  describe(limit: Limit): string | undefined {
    const cap = limit === 'cost' ? 'maxCost' : 'maxTokens';
    if ((limit !== 'cost' && limit !== 'tokens') || this.#caps[cap] === undefined) return undefined;
    const left = Math.max(this.#left(cap), 0);
    return `The server has ${limit === 'cost' ? formatCost(left) : left} left of its ${FLAGS[cap]} of ${this.#caps[cap]}. ${SCOPE}`;
  }

  #shareOf(cap: Cap, asked: Caps): number | undefined {
    if (this.#left(cap) > 0) return lowest(asked[cap], this.#left(cap));
    throw new TroupeError('INVALID_TASK', `This server has used up its ${FLAGS[cap]} of ${this.#caps[cap]}. ${SCOPE}`);
  }

  #left(cap: Cap): number {
    return (this.#caps[cap] ?? Infinity) - this.#spent[cap];
  }

  #setAside(cap: Cap): number {
    return [...this.#shares].reduce((sum, share) => sum + (share[cap] ?? 0), 0);
  }
}

/** Undefined stands for no limit. */
export function lowest(one = Infinity, other = Infinity): number | undefined {
  const limit = Math.min(one, other);
  return limit === Infinity ? undefined : limit;
}
