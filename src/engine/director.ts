import type { Ranker } from '../../machines/supervisor/ranker.ts';
import type { Effect, Input } from '../../machines/supervisor/signals.ts';
import { Supervisor } from '../../machines/supervisor/supervisor.ts';
import { AgentHost } from './agent-host.ts';
import type { Assignment } from './delegation.ts';
import type { Stage } from './stage.ts';

/** Gives the supervisor its inputs and the time, and routes each effect to the agent that it concerns. */
export class Director {
  readonly #supervisor: Supervisor<Assignment>;
  readonly #stage: Stage;
  readonly #hosts = new Map<string, AgentHost>();
  readonly #inputs: Input<Assignment>[] = [];

  constructor(ranker: Ranker, stage: Omit<Stage, 'tell'>) {
    this.#supervisor = new Supervisor(stage.maxConcurrent, ranker);
    this.#stage = { ...stage, tell: (input) => this.tell(input) };
  }

  /** An input that an effect causes waits until the effects before it are done. */
  tell(input: Input<Assignment>): void {
    if (this.#inputs.push(input) > 1) return;
    for (const next of this.#inputs) {
      for (const effect of this.#supervisor.step(next, performance.now())) this.#perform(effect);
    }
    this.#inputs.length = 0;
  }

  #perform(effect: Effect<Assignment>): void {
    if (effect.type === 'accepted') {
      this.#hosts.set(effect.agent, new AgentHost(effect.agent, effect.id, effect.job, this.#stage));
    } else if (effect.type === 'refused') {
      effect.job.onRefused(effect.reason);
    } else {
      this.#hosts.get(effect.agent)?.perform(effect);
      if (effect.type === 'settled') this.#hosts.delete(effect.agent);
    }
  }
}
