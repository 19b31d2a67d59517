import type { Ending } from '../ending.ts';
import { isFunded, noteAcceptance, noteEnding, noteSpending } from './funding.ts';
import type { Ranker } from './ranker.ts';
import { AgentRecord, RunRecord } from './records.ts';
import { type Reservation, reserve, spend } from './reservations.ts';
import type { Call, Effect, Input, Job, Refusal, Spent } from './signals.ts';
import { Slots } from './slots.ts';
import { RunStanding } from './standing.ts';

/** How long an agent has to obey a stop before its thread is killed. */
export const STOP_GRACE_MS = 2000;

const WITH_PARENT: Ending = { status: 'cancelled', reason: 'parent' };

/**
 * Decides who works, who waits and who ends. It does no I/O: a step takes an input and the time, and returns effects.
 * A step touches only the agents that it concerns.
 */
export class Supervisor<J extends Job> {
  readonly #agents = new Map<string, AgentRecord>();
  readonly #slots: Slots;
  readonly #ranker: Ranker;
  #accepted = 0;
  #now = 0;
  #effects: Effect<J>[] = [];

  constructor(maxConcurrent: number, ranker: Ranker) {
    this.#slots = new Slots(maxConcurrent);
    this.#ranker = ranker;
  }

  step(input: Input<J>, now: number): Effect<J>[] {
    this.#now = now;
    this.#effects = [];
    if (input.type === 'run') {
      const { runId: id, budget, job, past, priority = 0 } = input;
      const standing = new RunStanding(this.#ranker, { id, order: this.#accepted, priority, arrivedAt: now });
      const run = new RunRecord(id, budget, now + budget.timeoutMs, standing, past?.subagents, past?.spent);
      this.#accept(run, undefined, job);
    } else {
      // Inputs race with endings, so one about an agent that has settled is no error.
      const agent = this.#agents.get(input.agent);
      if (agent) this.#handle(agent, input);
      else if (input.type === 'delegate') this.#effects.push({ ...input, type: 'refused', reason: 'stopping' });
    }
    for (let agent = this.#slots.admit(now); agent; agent = this.#slots.admit(now)) this.#admit(agent);
    return this.#effects;
  }

  #handle(agent: AgentRecord, input: Exclude<Input<J>, { type: 'run' }>): void {
    agent.run.answering.delete(agent);
    switch (input.type) {
      case 'delegate':
        this.#delegate(agent, input.job);
        break;
      case 'ask-turn':
        this.#askTurn(agent, input);
        break;
      case 'spent':
        this.#spent(agent, input);
        if (input.isAnswer) agent.run.answering.add(agent);
        break;
      case 'lend-slot':
        if (agent.phase === 'live') this.#slots.release(agent);
        break;
      case 'ask-slot':
        if (agent.phase === 'live') this.#askSlot(agent);
        break;
      case 'throttled':
        if (agent.phase === 'live') this.#slots.throttle(agent);
        break;
      case 'cancel':
        this.#stop(agent, input.ending ?? { status: 'cancelled', reason: 'requested' }, WITH_PARENT);
        break;
      case 'alarm':
        this.#ring(agent);
        break;
      case 'exited':
        this.#exit(agent, input.ending);
        break;
    }
    this.#grantTurns(agent.run);
    this.#keepTime(agent);
  }

  #delegate(parent: AgentRecord, job: J): void {
    const reason = refusalFor(parent, job);
    if (reason) {
      this.#effects.push({ type: 'refused', agent: parent.key, job, reason });
      return;
    }
    if (isLimited(job)) parent.run.subagents++;
    this.#accept(parent.run, parent, job);
  }

  #accept(run: RunRecord, parent: AgentRecord | undefined, job: J): void {
    const agent = new AgentRecord(run, parent, this.#accepted++, job);
    this.#agents.set(agent.key, agent);
    parent?.children.add(agent);
    noteAcceptance(agent);
    this.#effects.push({ type: 'accepted', agent: agent.key, id: agent.id, depth: agent.depth, job });
    this.#slots.want(agent, this.#now);
    this.#keepTime(agent);
  }

  #admit(agent: AgentRecord): void {
    if (agent.phase === 'queued' && !isFunded(agent)) {
      this.#setPaused(agent, true);
    } else if (agent.phase === 'queued') {
      agent.phase = 'live';
      this.#effects.push({ type: 'start', agent: agent.key });
    } else {
      this.#askSlot(agent);
      this.#grantTurns(agent.run);
    }
    this.#keepTime(agent);
  }

  #askTurn(agent: AgentRecord, call: Call): void {
    const { inputTokens } = call;
    if (agent.phase !== 'live') return;
    if (agent.turns >= agent.budget.maxTurns) {
      this.#stop(agent, { status: 'exhausted', reason: 'turns' }, WITH_PARENT);
    } else if (inputTokens > agent.budget.contextWindow) {
      const error = `The next request, of about ${inputTokens} tokens, does not fit a context window of ${agent.budget.contextWindow}, and cannot be made shorter.`;
      this.#stop(agent, { status: 'failed', reason: 'context', error }, WITH_PARENT);
    } else {
      agent.asked = call;
      this.#slots.unthrottle(agent);
      this.#askSlot(agent);
    }
  }

  #spent(agent: AgentRecord, { tokens, outputTokens = 0, cost = 0, returnsTurn }: Spent): void {
    const used = { tokens, cost };
    spend(agent, used);
    noteSpending(agent, used);
    if (returnsTurn) agent.turns--;
    if (tokens > 0)
      agent.standing.served(this.#now - agent.grantedAt, tokens - outputTokens, outputTokens, agent.turns);
  }

  #askSlot(agent: AgentRecord): void {
    if (agent.slot !== 'held') this.#slots.want(agent, this.#now);
    else if (agent.asked) agent.run.awaitingTokens.add(agent);
    else this.#effects.push({ type: 'grant-slot', agent: agent.key });
  }

  #grantTurns(run: RunRecord): void {
    for (const agent of run.awaitingTokens) {
      // Paused, a call that holds a place on its model would keep out the siblings that it waits for.
      if (!agent.asked?.isResumed && !isFunded(agent)) {
        this.#setPaused(agent, true);
        continue;
      }
      const reservation = reserve(agent, agent.asked as Call);
      if (reservation.outcome === 'wait') return;
      if (reservation.outcome === 'granted') this.#grantTurn(agent, reservation);
      else if (reservation.outcome === 'run-exhausted') {
        // An answer that has been paid for gets to end its agent first.
        if (run.answering.size > 0) return;
        // The whole run ends, or its root could report success over work that the limit cut short.
        const ending: Ending = { status: 'exhausted', reason: reservation.cap };
        this.#stop(agent.root, ending, ending);
      } else this.#stop(agent, { status: 'exhausted', reason: 'tokens' }, WITH_PARENT);
    }
  }

  #grantTurn(agent: AgentRecord, { outputTokens, loweredBy }: Reservation & { outcome: 'granted' }): void {
    const isTurn = !agent.asked?.isSummary;
    agent.run.awaitingTokens.delete(agent);
    agent.asked = undefined;
    agent.loweredBy = loweredBy;
    agent.grantedAt = this.#now;
    if (isTurn) agent.turns++;
    const { key, standing } = agent;
    this.#effects.push({ type: 'grant-turn', agent: key, wrapUp: isTurn && agent.wrappingUp, outputTokens, standing });
    this.#keepTime(agent);
  }

  /** An agent that the remainder cannot finish waits, without a slot, for others to end. */
  #setPaused(agent: AgentRecord, isPaused: boolean): void {
    if (agent.isPaused === isPaused) return;
    agent.isPaused = isPaused;
    if (isPaused) agent.run.paused.push(agent);
    agent.run.awaitingTokens.delete(agent);
    if (isPaused) this.#slots.release(agent);
    else if (!agent.ending) this.#slots.want(agent, this.#now);
    this.#keepTime(agent);
  }

  #wake({ paused }: RunRecord): void {
    for (let next = paused.peek(); next && (!next.isPaused || next.ending || isFunded(next)); next = paused.peek()) {
      paused.pop();
      this.#setPaused(next, false);
    }
  }

  /** Runs the right stopwatch for what the agent is doing, and brings its alarm forward if need be. */
  #keepTime(agent: AgentRecord): void {
    const { run, workTime } = agent;
    const working = agent.phase === 'live' && agent.slot === 'held';
    workTime.set(working && !run.awaitingTokens.has(agent), this.#now);
    agent.queueTime.set(agent.slot === 'wanted' || agent.isPaused || agent.throttled, this.#now);

    const outOfTimeAt = workTime.running ? this.#now + agent.budget.timeoutMs - workTime.read(this.#now) : Infinity;
    const at = agent.ending ? agent.killAt : Math.min(outOfTimeAt, agent.parent ? Infinity : run.deadline);
    // The margin keeps rounding errors from setting the same alarm on every step.
    if (at >= agent.alarmAt - 0.5) return;
    agent.alarmAt = at;
    this.#effects.push({ type: 'set-alarm', agent: agent.key, at });
  }

  #ring(agent: AgentRecord): void {
    const ending: Ending = { status: 'exhausted', reason: 'time' };
    agent.alarmAt = Infinity;
    if (this.#now >= agent.killAt) {
      agent.killAt = Infinity;
      this.#effects.push({ type: 'kill', agent: agent.key });
    } else if (this.#now >= agent.run.deadline) {
      this.#stop(agent.root, ending, ending);
    } else if (agent.workTime.read(this.#now) >= agent.budget.timeoutMs) {
      this.#stop(agent, ending, WITH_PARENT);
    }
  }

  /** Asks a subtree to stop. An agent keeps its slot until its exit is confirmed. */
  #stop(agent: AgentRecord, ending: Ending, childEnding: Ending): void {
    if (agent.ending) return;
    agent.ending = ending;
    agent.run.awaitingTokens.delete(agent);
    if (agent.slot === 'wanted') this.#slots.release(agent);
    if (agent.phase === 'queued') {
      this.#exit(agent, ending);
      return;
    }
    agent.phase = 'stopping';
    agent.killAt = this.#now + STOP_GRACE_MS;
    this.#effects.push({ type: 'stop', agent: agent.key, ending });
    this.#keepTime(agent);
    for (const child of agent.children) this.#stop(child, childEnding, childEnding);
  }

  #exit(agent: AgentRecord, reported: Ending): void {
    const ranOut = agent.wrappingUp && reported.status === 'completed';
    const wasCutOff = reported.status === 'exhausted' && reported.reason === 'tokens' && agent.loweredBy;
    const limit = ranOut ? 'turns' : wasCutOff;
    agent.ending ??= limit ? { status: 'exhausted', reason: limit } : reported;
    agent.killAt = Infinity;
    agent.run.awaitingTokens.delete(agent);
    spend(agent, { tokens: 0, cost: 0 });
    this.#setPaused(agent, false);
    this.#slots.unthrottle(agent);
    this.#slots.release(agent);
    for (const child of agent.children) this.#stop(child, WITH_PARENT, WITH_PARENT);
    agent.phase = 'exited';
    this.#keepTime(agent);
    this.#settle(agent);
  }

  /** Children settle before their parent. */
  #settle(agent: AgentRecord): void {
    const { key, ending, parent } = agent;
    if (agent.phase !== 'exited' || agent.children.size > 0 || !ending) return;
    this.#agents.delete(key);
    agent.standing.ended(ending);
    const [workMs, queuedMs] = [agent.workTime.read(this.#now), agent.queueTime.read(this.#now)];
    const isCutByCap = ending.status === 'exhausted' && ending.reason === agent.loweredBy;
    this.#effects.push({ type: 'settled', agent: key, ending, workMs, queuedMs, ...(isCutByCap && { isCutByCap }) });
    if (!parent) return;
    parent.children.delete(agent);
    noteEnding(agent);
    this.#wake(agent.run);
    this.#settle(parent);
  }
}

function refusalFor({ phase, depth, run }: AgentRecord, job: Job): Refusal | undefined {
  if (phase !== 'live') return 'stopping';
  if (!isLimited(job)) return undefined;
  if (depth >= run.budget.maxDepth) return 'depth';
  return run.subagents >= run.budget.maxAgents ? 'agents' : undefined;
}

/** The limits on depth and on agents are for new agents that a model asks for. */
function isLimited({ isHelper, item, past }: Job): boolean {
  return !isHelper && !item && !past;
}
