import { type MessagePort, threadId } from 'node:worker_threads';
import { type Actor, createActor, toPromise } from 'xstate';
import { agentMachine } from '../machines/agent.ts';
import type { AgentSpec } from '../machines/protocol.ts';
import { CallRunner } from './call-runner.ts';
import { HostLink } from './host-link.ts';

export interface ActorInfo {
  /** The statechart's state, such as `thinking` or `usingTools.acting`. */
  state: string;
  messages: number;
  contextTokens: number;
}

/** Joins one statechart to its port and its tools. */
export class AgentActor {
  readonly #chart: Actor<typeof agentMachine>;
  readonly #host: HostLink;

  constructor(spec: AgentSpec, port: MessagePort) {
    const chart = createActor(agentMachine, { input: spec });
    const host = new HostLink(port, (message) => chart.send(message));
    const calls = new CallRunner(spec, host, (event) => chart.send(event));
    chart.on('send', ({ message }) => host.send(message));
    chart.on('run-calls', (effect) => void calls.run(effect.calls));
    chart.on('abort-calls', () => calls.abort());
    this.#chart = chart;
    this.#host = host;
  }

  async live(): Promise<void> {
    this.#host.send({ type: 'started', threadId });
    const ending = await toPromise(this.#chart.start());
    this.#host.send({ type: 'ended', ending });
  }

  inspect(): ActorInfo {
    const { value, context: data } = this.#chart.getSnapshot();
    return {
      state: typeof value === 'string' ? value : `usingTools.${value.usingTools}`,
      messages: data.context.messages.length,
      contextTokens: data.context.tokens,
    };
  }
}
