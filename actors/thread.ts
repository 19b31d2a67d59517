// What every thread runs. One piscina task is one agent's life.
import { MessageChannel, type MessagePort, parentPort, threadId } from 'node:worker_threads';
import { expose } from 'comlink';
import type { AgentSpec } from '../machines/protocol.ts';
import { type ActorInfo, AgentActor } from './agent-actor.ts';
import type { ImportModule } from './registry.ts';
import { comlinkEndpoint, type ThreadControl, type ThreadHello } from './thread-control.ts';

export interface AgentTask {
  key: string;
  spec: AgentSpec;
  port: MessagePort;
}

// A slab of the pool outlives the files that were read into it, until a full collection that may never come.
Buffer.poolSize = 0;

const live = new Map<string, AgentActor>();

export async function runAgent({ key, spec, port }: AgentTask, importModule: ImportModule): Promise<void> {
  const actor = new AgentActor(spec, port, importModule);
  live.set(key, actor);
  try {
    await actor.live();
  } finally {
    live.delete(key);
  }
}

const control: ThreadControl = {
  ping: (): true => true,
  inspect: (): Record<string, ActorInfo> => Object.fromEntries([...live].map(([key, actor]) => [key, actor.inspect()])),
};
const { port1, port2 } = new MessageChannel();
expose(control, comlinkEndpoint(port1));
parentPort?.postMessage({ threadId, control: port2 } satisfies ThreadHello, [port2]);
