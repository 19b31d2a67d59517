import { once, setMaxListeners } from 'node:events';
import { callsOf, type Message, type Reply, textOf } from '../../machines/conversation.ts';
import type { Ending, Failure } from '../../machines/ending.ts';
import type { AgentMessage, Service, ServiceRequest } from '../../machines/protocol.ts';
import type { Effect } from '../../machines/supervisor/signals.ts';
import { messageOf } from '../../machines/text.ts';
import { totalTokens } from '../../machines/usage.ts';
import type { CallObserver, Conversation } from '../gateway/model.ts';
import { LONGEST_TIMER_MS } from '../options.ts';
import type { AgentLog } from './agent-log.ts';
import type { Assignment } from './delegation.ts';
import { Newcomers } from './newcomers.ts';
import { Seat } from './seat.ts';
import { createServices, type ServiceHandlers } from './services.ts';
import type { Stage } from './stage.ts';
import type { ActorHandle } from './threads.ts';

export type AgentEffect = Exclude<Effect<Assignment>, { type: 'accepted' | 'refused' }>;

const RUN_PROCESSES: Service[] = ['shell', 'ripgrep', 'beforeTool', 'afterTool'];
const MAX_STARTS = 3;
const NO_ENDING: Ending = { status: 'failed', reason: 'crash', error: 'Its actor left without an ending.' };

/** Stands between one actor and the supervisor: it turns messages into inputs, and carries out effects. */
export class AgentHost {
  readonly #key: string;
  readonly #assignment: Assignment;
  readonly #stage: Stage;
  readonly #log: AgentLog;
  readonly #seat: Seat;
  readonly #stop = new AbortController();
  /** Model calls and processes. The agent has not exited until they are over. */
  readonly #inFlight = new Set<Promise<unknown>>();
  readonly #awaitingSlot: (() => void)[] = [];
  #actor: ActorHandle | undefined;
  #services: ServiceHandlers | undefined;
  #newcomers: Newcomers | undefined;
  #conversation: Conversation | undefined;
  /** The turn that the actor has asked for, until it is granted. */
  #request: { messages: Message[]; deferred: boolean } | undefined;
  #hasStarted = false;
  #reportedEnding: Ending | undefined;
  #alarm: NodeJS.Timeout | undefined;

  constructor(key: string, id: string, assignment: Assignment, stage: Stage) {
    this.#key = key;
    this.#assignment = assignment;
    this.#stage = stage;
    this.#log = assignment.run.addAgent(id, assignment.role, assignment.description);
    this.#seat = new Seat(stage, { key, id, assignment, log: this.#log, signal: this.#stop.signal });
  }

  perform(effect: AgentEffect): void {
    switch (effect.type) {
      case 'start':
        void this.#live();
        break;
      case 'grant-turn':
        this.#track(this.#callModel(effect));
        break;
      case 'grant-slot':
        this.#log.enter('acting');
        for (const resume of this.#awaitingSlot.splice(0)) resume();
        break;
      case 'set-alarm':
        this.#setAlarm(effect.at);
        break;
      case 'stop':
        this.#log.enter('stopping');
        this.#actor?.send({ type: 'stop', ending: effect.ending });
        this.#stop.abort();
        break;
      case 'kill':
        this.#actor?.kill();
        break;
      case 'settled':
        clearTimeout(this.#alarm);
        void this.#settle(effect);
        break;
    }
  }

  async #live(): Promise<void> {
    // Any number of tool calls can listen at once.
    setMaxListeners(Infinity, this.#stop.signal);
    const failure = (this.#seat.needsSetUp && (await this.#setUp())) || (await this.#runActor());
    this.#stop.abort('The agent has ended.');
    await Promise.allSettled(this.#inFlight);
    void this.#stage.sweeper.sweep(this.#key);
    const ending = this.#reportedEnding ?? (failure ? { status: 'failed', ...failure } : NO_ENDING);
    this.#stage.tell({ type: 'exited', agent: this.#key, ending });
  }

  /** A stop does not wait for a server that is slow to start. It does wait for a worktree, which must be cleared away. */
  #setUp(): Promise<Failure | undefined> {
    const setUp = this.#seat.setUp().then(
      () => undefined,
      (error): Failure => ({ reason: 'setup', error: messageOf(error) }),
    );
    if (this.#assignment.role.isolates) return setUp;
    return Promise.race([setUp, once(this.#stop.signal, 'abort').then(() => undefined)]);
  }

  /** Resolves to the cause, if the actor's thread died. */
  async #runActor(): Promise<Failure | undefined> {
    const { model, tuning } = this.#assignment.role;
    let death: Failure | undefined;
    // An actor can be placed on a thread that is already dying. Until it has started, nothing is lost by trying again.
    for (let tries = 0; tries < MAX_STARTS && !this.#hasStarted && !this.#stop.signal.aborted; tries++) {
      this.#actor = this.#stage.threads.start(this.#key, this.#seat.spec, (message) => this.#receive(message));
      // While the thread gets ready.
      this.#conversation ??= model.open(this.#seat.preamble, tuning);
      death = await this.#actor.gone;
    }
    this.#actor = undefined;
    return death;
  }

  /** Its children work in its worktree, so they come first. */
  async #settle({ ending, workMs, queuedMs }: AgentEffect & { type: 'settled' }): Promise<void> {
    const { children, ownWorktree } = this.#seat;
    if (children.size > 0) await Promise.all(children);
    const kept = ownWorktree && (await this.#stage.worktrees.release(ownWorktree));
    this.#assignment.onEnded(this.#log.ended(ending, workMs, queuedMs, kept));
  }

  #receive(message: AgentMessage): void {
    const agent = this.#key;
    switch (message.type) {
      case 'started':
        this.#hasStarted = true;
        this.#log.started(message.threadId);
        break;
      case 'turn-request':
        this.#askTurn(message.messages, message.inputTokens);
        break;
      case 'waiting':
        this.#log.enter(message.state);
        this.#stage.tell({ type: 'lend-slot', agent });
        break;
      case 'tool-started':
        this.#log.toolStarted(message.callId);
        break;
      case 'tool-ended':
        this.#log.toolEnded(message);
        break;
      case 'service-request':
        void this.#serve(message);
        break;
      case 'ended':
        this.#reportedEnding = message.ending;
        break;
    }
  }

  #askTurn(messages: Message[], inputTokens: number): void {
    this.#request = { messages, deferred: false };
    this.#stage.tell({ type: 'ask-turn', agent: this.#key, inputTokens });
    if (!this.#request) return;
    this.#request.deferred = true;
    this.#log.enter('waitingForTurn');
    this.#actor?.send({ type: 'turn-deferred' });
  }

  /** Only a grant leads here, so no actor can go round a budget. */
  async #callModel(grant: { wrapUp: boolean; outputTokens: number | undefined }): Promise<void> {
    const { signal } = this.#stop;
    if (!this.#request || !this.#conversation || signal.aborted) return;
    const { messages, deferred } = this.#request;
    this.#request = undefined;
    if (deferred) this.#actor?.send({ type: 'turn-granted' });
    const { outputTokens } = this.#assignment.role;
    this.#log.turnStarted();
    const call = { messages, toolsOff: grant.wrapUp, outputTokens: grant.outputTokens ?? outputTokens, signal };
    const outcome = await this.#conversation.call(call, this.#observer());
    this.#log.turnEnded(outcome.tokens, outcome.type === 'replied' ? outcome.reply : undefined);
    this.#stage.tell({ type: 'spent', agent: this.#key, tokens: totalTokens(outcome.tokens) });
    if (outcome.type === 'replied') await this.#deliver(outcome.reply, grant.wrapUp);
    if (outcome.type === 'failed') this.#actor?.send({ type: 'model-failed', failure: outcome.failure });
  }

  async #deliver(reply: Reply, isWrapUp: boolean): Promise<void> {
    const [calls, { hooks }] = [callsOf(reply.parts), this.#seat];
    let objection: string | undefined;
    if (calls.length > 0) {
      this.#lookForChanges(this.#assignment.role.depth === 0 || calls.some(({ name }) => name === 'Agent'));
    } else if (hooks && reply.stop === 'finished' && !isWrapUp) {
      this.#seat.lendSlotFor('Stop', 'SubagentStop');
      objection = await hooks.stopping(textOf(reply.parts));
    }
    this.#actor?.send({ type: 'model-replied', reply, ...(objection && { objection }) });
  }

  #observer(): CallObserver {
    const throttled = (waiting: boolean): void => this.#stage.tell({ type: 'throttled', agent: this.#key, waiting });
    return {
      onText: this.#log.streamed,
      onRetry: (failure, delayMs): void => {
        this.#log.retrying(failure, delayMs);
        throttled(failure.reason === 'rate-limit');
      },
      onFallback: (warning, model): void => {
        this.#assignment.run.warn(warning);
        this.#log.movedTo(model);
      },
      onResume: (): void => {
        this.#log.enter('thinking');
        throttled(false);
      },
    };
  }

  async #serve<S extends Service>({ id, service, input }: ServiceRequest<S>): Promise<void> {
    if (this.#stop.signal.aborted) return;
    this.#services ??= createServices(this.#seat, () => this.#askSlot());
    try {
      const work = this.#services[service](input);
      // Not the host program's own callbacks: they may ignore the signal, and must not hold up an ending.
      if (RUN_PROCESSES.includes(service)) this.#track(work);
      const output = await work;
      this.#lookForChanges(service === 'write' || service === 'shell');
      this.#actor?.send({ type: 'service-result', id, output });
    } catch (error) {
      this.#actor?.send({ type: 'service-error', id, error: messageOf(error) });
    }
  }

  /** Agent files are looked at again where a change is likely to matter at once, and otherwise now and then. */
  #lookForChanges(isUrgent: boolean): void {
    const { role } = this.#assignment;
    const { workspace } = this.#stage;
    if (!role.agentTypes && !isUrgent) return;
    const current = isUrgent ? workspace.refresh() : workspace.refreshIfDue();
    this.#newcomers ??= new Newcomers(role);
    const text = role.agentTypes && this.#newcomers.in(current);
    if (text) this.#actor?.send({ type: 'notice', text });
  }

  #askSlot(): Promise<void> {
    return new Promise((resolve) => {
      this.#awaitingSlot.push(resolve);
      this.#stage.tell({ type: 'ask-slot', agent: this.#key });
    });
  }

  #track(work: Promise<unknown>): void {
    const forget = (): boolean => this.#inFlight.delete(work);
    this.#inFlight.add(work);
    work.then(forget, forget);
  }

  #setAlarm(at: number): void {
    clearTimeout(this.#alarm);
    const delayMs = Math.min(Math.max(Math.ceil(at - performance.now()), 1), LONGEST_TIMER_MS);
    this.#alarm = setTimeout(() => this.#stage.tell({ type: 'alarm', agent: this.#key }), delayMs);
  }
}
