import { drive } from '../../machines/supervisor/drive.ts';
import type { Ranker } from '../../machines/supervisor/ranker.ts';
import type { Effect } from '../../machines/supervisor/signals.ts';
import { Supervisor } from '../../machines/supervisor/supervisor.ts';
import { AgentHost } from './agent-host.ts';
import type { Assignment } from './delegation.ts';
import type { Stage } from './stage.ts';

/** Routes each of the supervisor's effects to the agent that it concerns. */
export class Director {
  readonly tell: Stage['tell'];
  readonly #stage: Stage;
  readonly #hosts = new Map<string, AgentHost>();

  constructor(ranker: Ranker, stage: Omit<Stage, 'tell'>) {
    const supervisor = new Supervisor<Assignment>(stage.maxConcurrent, ranker);
    this.tell = drive(supervisor, stage.gateway.clock, (effect) => this.#perform(effect));
    this.#stage = { ...stage, tell: this.tell };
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
