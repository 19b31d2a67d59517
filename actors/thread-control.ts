import type { MessagePort } from 'node:worker_threads';
import type { Endpoint } from 'comlink';
import nodeEndpoint from 'comlink/dist/esm/node-adapter.mjs';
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

/** Comlink's own way of listening makes Node load its whole fetch stack, for the sake of `MessageEvent`. */
export function comlinkEndpoint(port: MessagePort): Endpoint {
  return nodeEndpoint(port);
}
