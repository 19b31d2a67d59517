import { type MessagePort, threadId } from 'node:worker_threads';
import { type Actor, createActor } from 'xstate';
import { type AgentEvent, agentMachine } from '../machines/agent.ts';
import type { AgentEffects } from '../machines/progress.ts';
import type { AgentSpec } from '../machines/protocol.ts';
import { CallRunner } from './call-runner.ts';
import { HostLink } from './host-link.ts';
import { type ImportModule, ToolRegistry } from './registry.ts';

export interface ActorInfo {
  /** The statechart's state, such as `thinking` or `acting`. */
  state: string;
  messages: number;
  contextTokens: number;
}

/** Joins one statechart to its port and its tools. */
export class AgentActor {
  readonly #chart: Actor<typeof agentMachine>;
  readonly #host: HostLink;

  constructor(spec: AgentSpec, port: MessagePort, importModule: ImportModule) {
    const report = (event: AgentEvent): void => this.#chart.send(event);
    const host = new HostLink(port, report);
    const calls = new CallRunner(spec, new ToolRegistry(spec, importModule), host, report);
    const effects: AgentEffects = {
      send: (message) => host.send(message),
      runCalls: (reply, settled) => void calls.run(reply, settled),
      save: calls.save,
      abortCalls: () => calls.abort(),
    };
    this.#host = host;
    this.#chart = createActor(agentMachine, { input: { spec, effects } });
  }

  async live(): Promise<void> {
    this.#host.send({ type: 'started', threadId });
    await new Promise<void>((complete, error) => {
      this.#chart.subscribe({ complete, error });
      this.#chart.start();
    });
    const { ending } = this.#chart.getSnapshot().context;
    if (ending) this.#host.send({ type: 'ended', ending });
    this.#host.flush();
  }

  inspect(): ActorInfo {
    const { value, context: data } = this.#chart.getSnapshot();
    return {
      state: value,
      messages: data.context.messages.length,
      contextTokens: data.context.tokens,
    };
  }
}
