import TinyQueue from 'tinyqueue';
import type { Candidate, Policy } from '../policy.ts';
import type { AgentRecord } from './records.ts';

interface Entry {
  agent: AgentRecord;
  candidate: Candidate;
}

interface Lane {
  queue: TinyQueue<Entry>;
  /** How many of its agents wait on their model. While any does, no more of them are started. */
  throttled: number;
}

/** The lane of the agents that are back from a wait, whatever their model. */
const STARTED = '';

/** The right to work. At most `maxConcurrent` agents hold it; the others queue in the policy's order. */
export class Slots {
  #free: number;
  readonly #compare: (a: Entry, b: Entry) => number;
  /** By model, so that one which is throttled holds up no other. */
  readonly #lanes = new Map<string, Lane>();

  constructor(maxConcurrent: number, policy: Policy) {
    this.#free = maxConcurrent;
    this.#compare = (a, b): number => policy.compare(a.candidate, b.candidate);
  }

  want(agent: AgentRecord): void {
    if (agent.slot !== 'none') return;
    agent.slot = 'wanted';
    const { type, depth, order, model } = agent;
    const started = agent.phase !== 'queued';
    this.#laneOf(started ? STARTED : model).queue.push({ agent, candidate: { type, depth, order, started } });
  }

  /** Gives up a slot, or a place in the queue. A stale entry is dropped when it reaches the front. */
  release(agent: AgentRecord): void {
    if (agent.slot === 'held') this.#free++;
    agent.slot = 'none';
  }

  /** An agent that waits on its model lends its slot. */
  setThrottled(agent: AgentRecord, throttled: boolean): void {
    if (agent.throttled === throttled) return;
    agent.throttled = throttled;
    this.#laneOf(agent.model).throttled += throttled ? 1 : -1;
    if (throttled) this.release(agent);
  }

  /** Hands out one free slot, if anyone wants it. */
  admit(): AgentRecord | undefined {
    while (this.#free > 0) {
      const agent = this.#nextQueue()?.pop()?.agent;
      if (!agent) break;
      if (agent.slot !== 'wanted') continue;
      agent.slot = 'held';
      this.#free--;
      return agent;
    }
    return undefined;
  }

  #nextQueue(): Lane['queue'] | undefined {
    let best: Lane['queue'] | undefined;
    for (const { queue, throttled } of this.#lanes.values()) {
      const [first, rival] = [queue.peek(), best?.peek()];
      if (first && throttled === 0 && (!rival || this.#compare(first, rival) < 0)) best = queue;
    }
    return best;
  }

  #laneOf(name: string): Lane {
    const lane = this.#lanes.get(name) ?? { queue: new TinyQueue([], this.#compare), throttled: 0 };
    this.#lanes.set(name, lane);
    return lane;
  }
}
