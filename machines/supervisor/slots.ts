import TinyQueue from 'tinyqueue';
import type { Candidate, Policy } from '../policy.ts';
import type { AgentRecord } from './records.ts';

interface Entry {
  agent: AgentRecord;
  candidate: Candidate;
}

/** The right to work. At most `maxConcurrent` agents hold it; the others queue in the policy's order. */
export class Slots {
  #free: number;
  readonly #queue: TinyQueue<Entry>;

  constructor(maxConcurrent: number, policy: Policy) {
    this.#free = maxConcurrent;
    this.#queue = new TinyQueue<Entry>([], (a, b) => policy.compare(a.candidate, b.candidate));
  }

  want(agent: AgentRecord): void {
    if (agent.slot !== 'none') return;
    agent.slot = 'wanted';
    const { type, depth, order } = agent;
    this.#queue.push({ agent, candidate: { type, depth, order, started: agent.phase !== 'queued' } });
  }

  /** Gives up a slot, or a place in the queue. A stale entry is dropped when it reaches the front. */
  release(agent: AgentRecord): void {
    if (agent.slot === 'held') this.#free++;
    agent.slot = 'none';
  }

  /** Hands out one free slot, if anyone wants it. */
  admit(): AgentRecord | undefined {
    while (this.#free > 0) {
      const agent = this.#queue.pop()?.agent;
      if (!agent) break;
      if (agent.slot !== 'wanted') continue;
      agent.slot = 'held';
      this.#free--;
      return agent;
    }
    return undefined;
  }
}
