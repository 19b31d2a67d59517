import { setMaxListeners } from 'node:events';
import { callsOf } from '../../machines/conversation.ts';
import type { Ending, Failure } from '../../machines/ending.ts';
import type {
  AgentMessage,
  MailWait,
  ModelFailure,
  Service,
  ServiceRequest,
  Settled,
} from '../../machines/protocol.ts';
import type { Pending } from '../../machines/steps.ts';
import type { Effect } from '../../machines/supervisor/signals.ts';
import { messageOf } from '../../machines/text.ts';
import { Answers } from './answers.ts';
import type { Assignment } from './delegation.ts';
import { Desk } from './desk.ts';
import { Newcomers } from './newcomers.ts';
import type { AgentResult } from './results.ts';
import { Seat } from './seat.ts';
import type { Stage } from './stage.ts';
import { runMap } from './swarm.ts';
import type { ActorHandle, Death } from './threads.ts';
import { type Grant, Turns } from './turns.ts';

export type AgentEffect = Exclude<Effect<Assignment>, { type: 'accepted' | 'refused' }>;

const RUN_PROCESSES: Service[] = ['shell', 'ripgrep', 'beforeTool', 'afterTool'];
/** Only a death with no other actor on the thread can be laid at an actor's door. */
const MAX_DEATHS = { alone: 3, inAll: 12 };
/** Shared, since each new one would capture a stack. */
const STOPPED = new DOMException('The agent has ended.', 'AbortError');
const NO_ENDING: Ending = { status: 'failed', reason: 'crash', error: 'Its actor left without an ending.' };

/** Stands between one agent's actor and the supervisor: it turns messages into inputs, and carries out effects. */
export class AgentHost {
  readonly #seat: Seat;
  readonly #turns: Turns;
  readonly #desk: Desk;
  readonly #answers: Answers;
  readonly #newcomers: Newcomers;
  readonly #stop = new AbortController();
  /** Model calls and processes. The agent has not exited until they are over. */
  readonly #inFlight = new Set<Promise<unknown>>();
  #actor: ActorHandle | undefined;
  #reportedEnding: Ending | undefined;
  #cancelAlarm: (() => void) | undefined;
  #onEnded: (result: AgentResult) => void = () => undefined;

  constructor(key: string, id: string, assignment: Assignment, stage: Stage) {
    const seat = new Seat(stage, {
      key,
      id,
      assignment,
      signal: this.#stop.signal,
      post: (message) => this.#actor?.send(message),
    });
    this.#seat = seat;
    this.#turns = new Turns(seat);
    this.#desk = new Desk(seat);
    this.#answers = new Answers(seat);
    this.#newcomers = new Newcomers(seat);
    const ended = new Promise<AgentResult>((resolve) => {
      this.#onEnded = resolve;
    });
    assignment.onAccepted(seat.log.dossier, ended);
  }

  perform(effect: AgentEffect): void {
    switch (effect.type) {
      case 'start':
        void this.#live();
        break;
      case 'grant-turn':
        this.#track(this.#takeTurn(effect));
        break;
      case 'grant-slot':
        this.#seat.slotGranted();
        break;
      case 'set-alarm':
        this.#setAlarm(effect.at);
        break;
      case 'stop':
        this.#seat.log.enter('stopping');
        this.#actor?.send({ type: 'stop', ending: effect.ending });
        this.#stop.abort(STOPPED);
        break;
      case 'kill':
        this.#actor?.kill();
        break;
      case 'settled':
        this.#cancelAlarm?.();
        void this.#settle(effect);
        break;
    }
  }

  async #live(): Promise<void> {
    const { stage, key, mailbox } = this.#seat;
    // Any number of tool calls can listen at once.
    setMaxListeners(Infinity, this.#stop.signal);
    // Out of the director's step, in which the children that it starts again would only be queued, and so not seem to run.
    if (this.#seat.assignment.past) await undefined;
    if (this.#seat.isMapRoot) this.#reportedEnding = await runMap(this.#seat);
    const failure = this.#seat.isMapRoot
      ? undefined
      : (this.#seat.needsSetUp && (await this.#setUp())) || (await this.#runActors().catch(asCrash));
    mailbox.isClosed = true;
    this.#stop.abort(STOPPED);
    await Promise.allSettled(this.#inFlight);
    void stage.sweeper.sweep(key);
    const ending = this.#reportedEnding ?? (failure ? { status: 'failed', ...failure } : NO_ENDING);
    stage.tell({ type: 'exited', agent: key, ending });
  }

  /** A stop does not wait for a server that is slow to start. It does wait for a worktree, which must be cleared away. */
  #setUp(): Promise<Failure | undefined> {
    const setUp = this.#seat.setUp().then(
      () => undefined,
      (error): Failure => ({ reason: 'setup', error: messageOf(error) }),
    );
    return this.#seat.role.isolates ? setUp : Promise.race([setUp, this.#seat.stopped()]);
  }

  /** Runs an actor, and then another from the journal for as long as need be. Resolves to the cause, if it gives up. */
  async #runActors(): Promise<Failure | undefined> {
    const { mailbox, log, signal } = this.#seat;
    const deaths: Death[] = [];
    if (!signal.aborted) this.#seat.open();
    for (let hasPast = this.#seat.hasPast; !signal.aborted; hasPast = true) {
      const death = await this.#runActor(hasPast, deaths.at(-1)?.company);
      // Mail can come between an answer and the actor's end.
      const hasMissedMail = this.#reportedEnding?.status === 'completed' && mailbox.expectsMore;
      if (hasMissedMail) this.#reportedEnding = undefined;
      else if (this.#reportedEnding || !death || signal.aborted) break;
      else if (isHopeless([...deaths, death])) return death.failure;
      if (death) deaths.push(death);
      if (death) log.note({ type: 'agent_restarted', ...death.failure });
      mailbox.forgetActor();
      await this.#turns.forgetActor();
    }
    mailbox.isClosed = true;
    return undefined;
  }

  async #runActor(hasPast: boolean, company: string | undefined): Promise<Death | undefined> {
    const { stage, key, spec, mailbox, log } = this.#seat;
    const { context, pending, seenFiles = [] } = hasPast ? this.#seat.recall() : {};
    const turn = log.dossier.replies + (pending ? 0 : 1);
    const past = context && {
      context: { ...context, sent: 0 },
      turn,
      awaitsReply: Boolean(pending),
      seenFiles: [...seenFiles],
    };
    const actor = stage.threads.start(key, { ...spec, past, hasMail: mailbox.hasLetters }, company, (message) =>
      this.#receive(message),
    );
    this.#actor = actor;
    if (pending) log.expectResults(pending.reply);
    if (pending) this.#track(this.#deliver(actor, pending, this.#desk.settle(pending)));
    // While the thread gets ready.
    if (!this.#seat.role.model.simulated) void stage.gateway.connections.open();
    const death = await actor.gone;
    this.#actor = undefined;
    return death;
  }

  /** Its children work in its worktree, so they come first. */
  async #settle({ ending, workMs, queuedMs, isCutByCap }: AgentEffect & { type: 'settled' }): Promise<void> {
    const { stage, family, ownWorktree, log, run, id, assignment } = this.#seat;
    const isCutShort = ending.status !== 'completed' && assignment.parentSignal?.aborted;
    run.seats.delete(id);
    await family.allEnded();
    const worktree = ownWorktree ? await stage.worktrees.release(ownWorktree) : log.dossier.lastEnded?.worktree;
    const { json, output } = (ending.status === 'completed' && this.#answers.accepted) || {};
    const times = { workMs: Math.round(workMs), queuedMs: Math.round(queuedMs) };
    this.#onEnded(log.ended({ ending, ...times, worktree, output: json, isCutShort, isCutByCap }, output));
  }

  #receive(message: AgentMessage): void {
    const { log, mailbox, outputs } = this.#seat;
    switch (message.type) {
      case 'started':
        log.started(message.threadId, this.#seat.spec.cwd);
        break;
      case 'turn-request':
        this.#turns.ask(message);
        break;
      case 'step':
        this.#desk.endTurn();
        log.stepped(message.step, mailbox.readWithExchange());
        break;
      case 'collect-mail':
        this.#collectMail(message.wait);
        break;
      case 'waiting':
        this.#seat.lendSlot(message.state);
        break;
      case 'tool-started':
        log.toolStarted(message.call);
        break;
      case 'tool-ended':
        if (message.isBrokenOff) log.toolAborted(message.result);
        else log.toolEnded(message.result, message.durationMs, mailbox.readWithResult(message.result.call));
        break;
      case 'save-output':
        outputs.save(message.path, message.text);
        break;
      case 'service-request':
        void this.#serve(message);
        break;
      case 'ended':
        this.#reportedEnding = message.ending;
        break;
    }
  }

  async #takeTurn(grant: Grant): Promise<void> {
    const actor = this.#actor;
    // A fault of the engine's own must end the agent, which would otherwise wait for ever.
    const outcome = await this.#turns
      .take(grant)
      .catch((error): ModelFailure => ({ failure: { reason: 'crash', error: `Its call broke: ${messageOf(error)}` } }));
    if (!outcome || !actor) return;
    if ('failure' in outcome) actor.send({ type: 'model-failed', ...outcome });
    else if (outcome.isSummary) actor.send({ type: 'model-replied', reply: outcome.reply });
    else await this.#deliver(actor, { reply: outcome.reply, isWrapUp: grant.wrapUp });
  }

  async #deliver(
    actor: ActorHandle,
    pending: Pick<Pending, 'reply' | 'isWrapUp' | 'since'>,
    settled?: Settled,
  ): Promise<void> {
    const { reply } = pending;
    const calls = callsOf(reply.parts);
    if (calls.length > 0) this.#newcomers.beforeCalls(calls);
    const { objection, failure } = (await this.#answers.rule(pending)) ?? {};
    actor.send(failure ? { type: 'model-failed', failure } : { type: 'model-replied', reply, objection, settled });
  }

  #collectMail(wait: MailWait): void {
    const isDelivered = this.#seat.mailbox.collect(wait, (letters) => this.#actor?.send({ type: 'mail', letters }));
    if (!isDelivered) this.#seat.lendSlot('waitingForChildren');
  }

  /** The answer goes to the actor that asked, which may have died by then. */
  async #serve(request: ServiceRequest): Promise<void> {
    const { id, service } = request;
    const actor = this.#actor;
    if (this.#stop.signal.aborted) return;
    try {
      const work = this.#desk.serve(request);
      // Not the host program's own callbacks: they may ignore the signal, and must not hold up an ending.
      if (RUN_PROCESSES.includes(service)) this.#track(work);
      const output = await work;
      this.#newcomers.afterService(service === 'write' || service === 'shell');
      actor?.send({ type: 'service-result', id, output });
    } catch (error) {
      actor?.send({ type: 'service-error', id, error: messageOf(error) });
    }
  }

  #track(work: Promise<unknown>): void {
    const forget = (): boolean => this.#inFlight.delete(work);
    this.#inFlight.add(work);
    work.then(forget, forget);
  }

  #setAlarm(at: number): void {
    const { stage, key: agent } = this.#seat;
    const { clock } = stage.gateway;
    this.#cancelAlarm?.();
    this.#cancelAlarm = clock.after(at - clock.now(), () => stage.tell({ type: 'alarm', agent }));
  }
}

function isHopeless(deaths: Death[]): boolean {
  return deaths.length >= MAX_DEATHS.inAll || deaths.filter(({ wasAlone }) => wasAlone).length >= MAX_DEATHS.alone;
}

function asCrash(error: unknown): Failure {
  return { reason: 'crash', error: `It could not be started: ${messageOf(error)}` };
}
