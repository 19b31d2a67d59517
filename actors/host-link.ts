import type { MessagePort } from 'node:worker_threads';
import type { AgentEvent } from '../machines/agent.ts';
import type { AgentMessage, Service, ServiceRequest, Services, SupervisorMessage } from '../machines/protocol.ts';

interface Pending {
  resolve(output: unknown): void;
  reject(error: Error): void;
}

/** The host, as one tool call sees it. */
export interface CallHost {
  ask<S extends Service>(service: S, input: Services[S]['input']): Promise<Services[S]['output']>;
  flush(): void;
}

const STOPPED = 'The agent was stopped.';

/** An agent's end of its one port. It pairs service requests with their answers, and passes the rest to the chart. */
export class HostLink {
  readonly #port: MessagePort;
  readonly #pending = new Map<number, Pending>();
  #outbox: AgentMessage[] = [];
  #requests = 0;
  #abandoned = false;

  constructor(port: MessagePort, onEvent: (event: AgentEvent) => void) {
    this.#port = port;
    port.on('message', (message: SupervisorMessage) => {
      if (message.type !== 'service-result' && message.type !== 'service-error') return onEvent(message);
      const pending = this.#pending.get(message.id);
      this.#pending.delete(message.id);
      if (message.type === 'service-result') pending?.resolve(message.output);
      else pending?.reject(new Error(message.error));
    });
  }

  /** Messages go out together once the work at hand is done, since waking the host costs more than a message does. */
  send(message: AgentMessage): void {
    if (this.#outbox.push(message) === 1) process.nextTick(() => this.flush());
  }

  flush(): void {
    if (this.#outbox.length > 0) this.#port.postMessage(this.#outbox);
    this.#outbox = [];
  }

  /** Each request names its call, so that the host can tell one that a restarted actor makes again. */
  forCall(call: number): CallHost {
    return { ask: (service, input) => this.#ask(call, service, input), flush: () => this.flush() };
  }

  #ask<S extends Service>(call: number, service: S, input: Services[S]['input']): Promise<Services[S]['output']> {
    if (this.#abandoned) return Promise.reject(new Error(STOPPED));
    const request: ServiceRequest<S> = { type: 'service-request', id: this.#requests++, call, service, input };
    this.send(request as ServiceRequest);
    return new Promise((resolve, reject) => this.#pending.set(request.id, { resolve, reject }));
  }

  /** Fails every request, now and later. The host cleans up what it started for them. */
  abandon(): void {
    this.#abandoned = true;
    for (const pending of this.#pending.values()) pending.reject(new Error(STOPPED));
    this.#pending.clear();
  }
}
