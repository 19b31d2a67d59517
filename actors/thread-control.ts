import type { MessagePort } from 'node:worker_threads';
import type { Endpoint } from 'comlink';
import type { ActorInfo } from './agent-actor.ts';

/** What the host can ask of a thread as a whole. It is no part of the agent protocol: a dead thread never answers. */
export interface ThreadControl {
  ping(): true;
  inspect(): Record<string, ActorInfo>;
}

/** A thread's first message. */
export interface ThreadHello {
  threadId: number;
  control: MessagePort;
}

/** Node's ports are event targets, as comlink needs; only their declared type leaves that out. */
export function comlinkEndpoint(port: MessagePort): Endpoint {
  return port as unknown as Endpoint;
}
