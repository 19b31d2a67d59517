import { compareFronts, type Front, PolicyQueue } from './policy-queue.ts';
import type { AgentRecord } from './records.ts';

interface Lane {
  queue: PolicyQueue<AgentRecord>;
  /** How many of its agents wait on their model. They lend their slots to other lanes only. */
  throttled: number;
}

/** The lane of the agents that are back from a wait, whatever their model. */
const STARTED = '';

/** The right to work. At most `maxConcurrent` agents hold it; the others queue in the policy's order. */
export class Slots {
  #free: number;
  /** By model, so that one which is throttled holds up no other. */
  readonly #lanes = new Map<string, Lane>();

  constructor(maxConcurrent: number) {
    this.#free = maxConcurrent;
  }

  want(agent: AgentRecord, now: number): void {
    if (agent.slot !== 'none') return;
    agent.slot = 'wanted';
    const isNew = agent.phase === 'queued';
    this.#laneOf(isNew ? agent.model : STARTED).queue.push(agent, agent.standing, isNew ? 'start' : 'slot', now);
  }

  /** Gives up a slot, or a place in the queue. */
  release(agent: AgentRecord): void {
    if (agent.slot === 'held') this.#free++;
    agent.slot = 'none';
  }

  throttle(agent: AgentRecord): void {
    if (!agent.throttled) this.#laneOf(agent.model).throttled++;
    agent.throttled = true;
    this.release(agent);
  }

  /** The policy has already picked its call, so it takes its slot back at once if one is free. */
  unthrottle(agent: AgentRecord): void {
    if (!agent.throttled) return;
    agent.throttled = false;
    this.#laneOf(agent.model).throttled--;
    if (this.#free > 0 && agent.slot === 'none') this.#hand(agent);
  }

  /** Hands out one free slot, if anyone wants it. */
  admit(now: number): AgentRecord | undefined {
    if (this.#free === 0) return undefined;
    let best: { front: Front<AgentRecord>; queue: Lane['queue'] } | undefined;
    for (const { queue, throttled } of this.#lanes.values()) {
      const front = throttled < this.#free ? queue.peek() : undefined;
      if (front && (!best || compareFronts(front, best.front) < 0)) best = { front, queue };
    }
    return best && this.#hand(best.queue.take(best.front, now));
  }

  #hand(agent: AgentRecord): AgentRecord {
    agent.slot = 'held';
    this.#free--;
    return agent;
  }

  #laneOf(name: string): Lane {
    let lane = this.#lanes.get(name);
    if (!lane) {
      lane = { queue: new PolicyQueue(({ slot }) => slot !== 'wanted'), throttled: 0 };
      this.#lanes.set(name, lane);
    }
    return lane;
  }
}
