import { createRequire } from 'node:module';
import { MessageChannel, type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import { Piscina } from 'piscina';
import type { ActorInfo } from '../../actors/agent-actor.ts';
import { createCodeCache } from '../../actors/code-cache.ts';
import type { AgentTask } from '../../actors/thread.ts';
import type { ThreadHello } from '../../actors/thread-control.ts';
import type { Failure } from '../../machines/ending.ts';
import type { AgentMessage, AgentSpec, SupervisorMessage } from '../../machines/protocol.ts';
import { messageOf } from '../../machines/text.ts';
import { Watchdog } from './watchdog.ts';

export interface ThreadOptions {
  maxThreads: number;
  threadHeapMb: number;
  threadTimeoutMs: number;
}

/** The host's end of a live actor. */
export interface ActorHandle {
  send(message: SupervisorMessage): void;
  /** Kills its thread, and with it any actor that shares the thread. */
  kill(): void;
  /** Resolves after the actor's last message, with the cause if its thread died under it. */
  readonly gone: Promise<Failure | undefined>;
}

export interface LiveActor extends ActorInfo {
  runId: string;
  agentId: string;
  threadId: number;
}

interface Placement {
  threadId?: number;
  /** Ends the wait for a thread that will not come. */
  abandon?: (error: Error) => void;
}

type Thread = { id: number; currentUsage: number };

const IDLE_THREAD_MS = 30_000;
/** V8's default is sized for one busy thread, not for dozens that mostly wait. */
const YOUNG_HEAP_MB = 6;
const UNRESPONSIVE: Failure = { reason: 'unresponsive', error: 'Its thread stopped responding, and was killed.' };

/** Gives each actor a thread of its own while there are fewer than `maxThreads`, and the least crowded one after that. */
export class Threads {
  readonly #options: ThreadOptions;
  readonly #pool: Piscina<AgentTask, void>;
  readonly #watchdogs = new Map<number, Watchdog>();
  readonly #placements = new Set<Placement>();
  readonly #outbox: [MessagePort, SupervisorMessage][] = [];
  readonly #killed = new WeakSet<Placement>();

  constructor(options: ThreadOptions) {
    this.#options = options;
    this.#pool = new Piscina({
      filename: createRequire(import.meta.url).resolve('#worker'),
      minThreads: 0,
      maxThreads: options.maxThreads,
      concurrentTasksPerWorker: Infinity,
      idleTimeout: IDLE_THREAD_MS,
      workerData: createCodeCache(),
      atomics: 'disabled',
      recordTiming: false,
      resourceLimits: { maxOldGenerationSizeMb: options.threadHeapMb, maxYoungGenerationSizeMb: YOUNG_HEAP_MB },
      // Threads see neither the keys nor the host's own loader flags.
      env: {},
      execArgv: [],
      loadBalancer: (task, threads) => this.#place(Reflect.get(task, Piscina.queueOptionsSymbol), threads),
    });
    this.#pool.on('message', (hello: ThreadHello) => this.#watch(hello));
    // Piscina reports here the death of a thread that had no task. It matters only if the thread never came up.
    this.#pool.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code !== 'ERR_WORKER_INIT_FAILED' && this.#watchdogs.size > 0) return;
      for (const placement of this.#placements) if (placement.threadId === undefined) placement.abandon?.(error);
    });
  }

  start(key: string, spec: AgentSpec, onMessage: (message: AgentMessage) => void): ActorHandle {
    const { port1: port, port2 } = new MessageChannel();
    const placement: Placement = {};
    this.#placements.add(placement);
    const onBatch = (batch: AgentMessage[]): void => batch.forEach(onMessage);
    port.on('message', onBatch);
    const life = new Promise<void>((resolve, reject) => {
      placement.abandon = reject;
      const task = { key, spec, port: port2, [Piscina.queueOptionsSymbol]: placement };
      this.#pool.run(task, { transferList: [port2] as never }).then(resolve, reject);
    });
    const leave = (failure?: Failure): Failure | undefined => {
      // A task can settle before its last messages are read.
      for (let next = receiveMessageOnPort(port); next; next = receiveMessageOnPort(port)) onBatch(next.message);
      // An abandoned task may still get a thread, and must then end at once.
      if (failure)
        port.postMessage({ type: 'stop', ending: { status: 'failed', ...failure } } satisfies SupervisorMessage);
      port.close();
      this.#placements.delete(placement);
      return failure;
    };
    return {
      send: (message) => this.#post(port, message),
      kill: () =>
        placement.threadId ? this.#kill(placement.threadId) : placement.abandon?.(new Error('It got no thread')),
      gone: life.then(
        () => leave(),
        (error) => leave(this.#causeOfDeath(placement, error)),
      ),
    };
  }

  async inspect(): Promise<LiveActor[]> {
    const busy = new Set([...this.#placements].map(({ threadId }) => threadId));
    const watched = [...this.#watchdogs].filter(([threadId]) => busy.has(threadId));
    const perThread = watched.map(async ([threadId, watchdog]) =>
      Object.entries(await watchdog.inspect()).map(([key, actor]) => {
        const [runId = '', agentId = ''] = key.split('/');
        return { runId, agentId, threadId, ...actor };
      }),
    );
    return (await Promise.all(perThread)).flat();
  }

  close(): Promise<void> {
    return this.#pool.destroy();
  }

  /** A thread that is woken takes the host's core, so the host first finishes the I/O that is ready. */
  #post(port: MessagePort, message: SupervisorMessage): void {
    if (this.#outbox.push([port, message]) > 1) return;
    setImmediate(() => {
      for (const [to, next] of this.#outbox.splice(0)) to.postMessage(next);
    });
  }

  /** Null makes piscina start a thread. It lists those that are still starting first, so the search runs backwards. */
  #place<T extends Thread>(placement: Placement, threads: T[]): T | null {
    const idle = threads.findLast((thread) => thread.currentUsage === 0);
    if (!idle && threads.length < this.#options.maxThreads) return null;
    const thread = idle ?? threads.reduce((least, next) => (next.currentUsage < least.currentUsage ? next : least));
    placement.threadId = thread.id;
    return thread;
  }

  #watch(hello: ThreadHello): void {
    // A tool module can post to the parent port too.
    if (!hello?.control) return;
    const { threadId, control } = hello;
    this.#watchdogs.set(threadId, new Watchdog(hello, this.#options.threadTimeoutMs, () => this.#kill(threadId)));
    control.once('close', () => this.#watchdogs.delete(threadId));
  }

  #kill(threadId: number): void {
    for (const placement of this.#placements) if (placement.threadId === threadId) this.#killed.add(placement);
    void this.#pool.threads.find((thread) => thread.threadId === threadId)?.terminate();
  }

  #causeOfDeath(placement: Placement, error: NodeJS.ErrnoException | undefined): Failure {
    if (error?.code === 'ERR_WORKER_OUT_OF_MEMORY') {
      return {
        reason: 'memory',
        error: `Its thread outgrew a heap of ${this.#options.threadHeapMb} MB, and was killed.`,
      };
    }
    return this.#killed.has(placement)
      ? UNRESPONSIVE
      : { reason: 'crash', error: `Its thread died: ${messageOf(error)}` };
  }
}
