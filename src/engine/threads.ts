import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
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
  /** Resolves after the actor's last message, to a death if its thread died under it. */
  readonly gone: Promise<Death | undefined>;
}

export interface Death {
  failure: Failure;
  /** No other actor can have been the cause. */
  wasAlone: boolean;
  /** Where to start it again: on a thread with only those of its fellow victims that have the same company. */
  company: string;
}

export interface LiveActor extends ActorInfo {
  runId: string;
  agentId: string;
  threadId: number;
}

/** Who is on one thread. Those that die with it stay counted. */
interface Crowd {
  size: number;
  victims: number;
}

interface Placement {
  pool: Pool;
  threadId?: number;
  crowd?: Crowd;
  /** Ends the wait for a thread that will not come. */
  abandon?: (error: Error) => void;
}

type Pool = Piscina<AgentTask, void>;
type Thread = { id: number; currentUsage: number };

/** A thread's victims are split this many ways each time, so that the culprit is soon alone. */
const COMPANIES = 8;
const CORES = availableParallelism();
const IDLE_THREAD_MS = 30_000;
/** V8's default is sized for one busy thread, not for dozens that mostly wait. */
const YOUNG_HEAP_MB = 3;
const UNRESPONSIVE: Failure = { reason: 'unresponsive', error: 'Its thread stopped responding, and was killed.' };

/** Gives each actor a thread of its own while there are fewer than `maxThreads`, and the least crowded one after that. */
export class Threads {
  readonly #options: ThreadOptions;
  readonly #codeCache = createCodeCache();
  readonly #common: Pool;
  /** A thread for each company of victims, beyond `maxThreads`, for as long as it has any. */
  readonly #wards = new Map<string, Pool>();
  readonly #watchdogs = new Map<number, Watchdog>();
  readonly #placements = new Set<Placement>();
  /** Those that wait until a thread comes free, or another may be started. */
  readonly #unplaced = new Map<Placement, () => void>();
  readonly #crowds = new Map<number, Crowd>();
  readonly #outbox: [MessagePort, SupervisorMessage][] = [];
  readonly #killed = new WeakSet<Placement>();
  #loadAtLastStart = performance.eventLoopUtilization();

  constructor(options: ThreadOptions) {
    this.#options = options;
    this.#common = this.#createPool(options.maxThreads);
  }

  start(
    key: string,
    spec: AgentSpec,
    company: string | undefined,
    onMessage: (message: AgentMessage) => void,
  ): ActorHandle {
    const { port1: port, port2 } = new MessageChannel();
    const pool = company ? this.#wardOf(company) : this.#common;
    const placement: Placement = { pool };
    this.#placements.add(placement);
    const onBatch = (batch: AgentMessage[]): void => batch.forEach(onMessage);
    port.on('message', onBatch);
    const life = new Promise<void>((resolve, reject) => {
      placement.abandon = reject;
      const task = { key, spec, port: port2, [Piscina.queueOptionsSymbol]: placement };
      const run = (): void => void pool.run(task, { transferList: [port2] as never }).then(resolve, reject);
      if (company) run();
      else this.#unplaced.set(placement, run);
    });
    this.#handOut();
    const leave = (failure?: Failure): Death | undefined => {
      // A task can settle before its last messages are read.
      for (let next = receiveMessageOnPort(port); next; next = receiveMessageOnPort(port)) onBatch(next.message);
      // An abandoned task may still get a thread, and must then end at once.
      if (failure)
        port.postMessage({ type: 'stop', ending: { status: 'failed', ...failure } } satisfies SupervisorMessage);
      port.close();
      this.#placements.delete(placement);
      this.#unplaced.delete(placement);
      this.#handOut();
      if (company) this.#closeIfEmpty(company, pool);
      const { threadId, crowd = { size: 1, victims: 0 } } = placement;
      if (failure)
        return { failure, wasAlone: crowd.size === 1, company: `${threadId}/${crowd.victims++ % COMPANIES}` };
      crowd.size--;
      return undefined;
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

  async close(): Promise<void> {
    await Promise.all(this.#pools().map((pool) => pool.destroy()));
  }

  /** Threads that start side by side share the cores, and are all late. A few at a time, the first is soon at work. */
  #handOut(): void {
    for (const [placement, run] of this.#unplaced) {
      const { threads, idleThreads } = this.#common;
      const starting = threads.filter(({ threadId }) => !this.#watchdogs.has(threadId)).length;
      if (starting >= this.#freeCores() && threads.length < this.#options.maxThreads && idleThreads === 0) return;
      this.#unplaced.delete(placement);
      run();
    }
  }

  /** A busy host needs a core. Its agents are then ending fast, so a warm thread may come before a new one would. */
  #freeCores(): number {
    const isHostBusy = performance.eventLoopUtilization(this.#loadAtLastStart).utilization > 0.5;
    return Math.max(1, CORES - Number(isHostBusy));
  }

  #pools(): Pool[] {
    return [this.#common, ...this.#wards.values()];
  }

  #wardOf(company: string): Pool {
    const ward = this.#wards.get(company) ?? this.#createPool(1);
    this.#wards.set(company, ward);
    return ward;
  }

  #closeIfEmpty(company: string, ward: Pool): void {
    if ([...this.#placements].some(({ pool }) => pool === ward)) return;
    this.#wards.delete(company);
    void ward.destroy();
  }

  #createPool(maxThreads: number): Pool {
    const pool: Pool = new Piscina({
      filename: createRequire(import.meta.url).resolve('#worker'),
      minThreads: 0,
      maxThreads,
      concurrentTasksPerWorker: Infinity,
      idleTimeout: IDLE_THREAD_MS,
      workerData: this.#codeCache,
      atomics: 'disabled',
      recordTiming: false,
      resourceLimits: { maxOldGenerationSizeMb: this.#options.threadHeapMb, maxYoungGenerationSizeMb: YOUNG_HEAP_MB },
      // Threads see neither the keys nor the host's own loader flags.
      env: {},
      execArgv: [],
      loadBalancer: (task, threads) =>
        this.#place(Reflect.get(task, Piscina.queueOptionsSymbol), leastCrowded(threads, maxThreads)),
    });
    pool.on('message', (hello: ThreadHello) => this.#watch(hello));
    const abandonWaiting = (error: Error): void => {
      for (const each of this.#placements) if (each.pool === pool && each.threadId === undefined) each.abandon?.(error);
    };
    // Piscina reports here the death of a thread that had no task. It matters only if the thread never came up.
    pool.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code === 'ERR_WORKER_INIT_FAILED' || this.#watchdogs.size === 0) abandonWaiting(error);
    });
    // It hands out waiting tasks when a thread comes up, and does not replace one that dies before that.
    pool.on('workerDestroy', () =>
      queueMicrotask(() => {
        const isOneStarting = pool.threads.some(({ threadId }) => !this.#watchdogs.has(threadId));
        if (!isOneStarting) abandonWaiting(new Error('it ended while it was starting'));
        this.#handOut();
      }),
    );
    return pool;
  }

  /** A thread that is woken takes the host's core, so the host first finishes the I/O that is ready. */
  #post(port: MessagePort, message: SupervisorMessage): void {
    if (this.#outbox.push([port, message]) > 1) return;
    setImmediate(() => {
      for (const [to, next] of this.#outbox.splice(0)) to.postMessage(next);
    });
  }

  /** Null makes piscina start a thread. */
  #place<T extends Thread>(placement: Placement, thread: T | undefined): T | null {
    if (!thread) return null;
    const crowd = this.#crowds.get(thread.id) ?? { size: 0, victims: 0 };
    crowd.size++;
    this.#crowds.set(thread.id, crowd);
    Object.assign(placement, { threadId: thread.id, crowd });
    return thread;
  }

  #watch(hello: ThreadHello): void {
    // A tool module can post to the parent port too.
    if (!hello?.control) return;
    const { threadId, control } = hello;
    this.#watchdogs.set(threadId, new Watchdog(hello, this.#options.threadTimeoutMs, () => this.#kill(threadId)));
    control.once('close', () => {
      this.#watchdogs.delete(threadId);
      this.#crowds.delete(threadId);
    });
    this.#handOut();
    this.#loadAtLastStart = performance.eventLoopUtilization();
  }

  #kill(threadId: number): void {
    for (const placement of this.#placements) if (placement.threadId === threadId) this.#killed.add(placement);
    const threads = this.#pools().flatMap((pool) => pool.threads);
    void threads.find((thread) => thread.threadId === threadId)?.terminate();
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

/** Piscina lists the threads that are still starting first, so the search runs backwards. */
function leastCrowded<T extends Thread>(threads: T[], maxThreads: number): T | undefined {
  const idle = threads.findLast(({ currentUsage }) => currentUsage === 0);
  if (idle || threads.length < maxThreads) return idle;
  return threads.reduce((least, next) => (next.currentUsage < least.currentUsage ? next : least));
}
