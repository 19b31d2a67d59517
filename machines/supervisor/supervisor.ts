import type { Ending } from '../ending.ts';
import type { Policy } from '../policy.ts';
import { AgentRecord, RunRecord } from './records.ts';
import type { Effect, Input, Job, Refusal } from './signals.ts';
import { Slots } from './slots.ts';
import { reserveTokens, spendTokens } from './tokens.ts';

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
  #accepted = 0;
  #now = 0;
  #effects: Effect<J>[] = [];

  constructor(maxConcurrent: number, policy: Policy) {
    this.#slots = new Slots(maxConcurrent, policy);
  }

  step(input: Input<J>, now: number): Effect<J>[] {
    this.#now = now;
    this.#effects = [];
    if (input.type === 'run') {
      const { runId, budget, job, past } = input;
      this.#accept(new RunRecord(runId, budget, now + budget.timeoutMs, past?.subagents, past?.tokens), undefined, job);
    } else {
      // Inputs race with endings, so one about an agent that has settled is no error.
      const agent = this.#agents.get(input.agent);
      if (agent) this.#handle(agent, input);
      else if (input.type === 'delegate') this.#effects.push({ ...input, type: 'refused', reason: 'stopping' });
    }
    for (let agent = this.#slots.admit(); agent; agent = this.#slots.admit()) this.#admit(agent);
    return this.#effects;
  }

  #handle(agent: AgentRecord, input: Exclude<Input<J>, { type: 'run' }>): void {
    switch (input.type) {
      case 'delegate':
        this.#delegate(agent, input.job);
        break;
      case 'ask-turn':
        agent.asksForSummary = input.isSummary ?? false;
        this.#askTurn(agent, input.inputTokens);
        break;
      case 'spent':
        spendTokens(agent, input.tokens);
        if (input.returnsTurn) agent.turns--;
        break;
      case 'lend-slot':
        if (agent.phase === 'live') this.#slots.release(agent);
        break;
      case 'ask-slot':
        if (agent.phase === 'live') this.#askSlot(agent);
        break;
      case 'throttled':
        agent.throttled = input.waiting;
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
    if (!job.isHelper && !job.past) parent.run.subagents++;
    this.#accept(parent.run, parent, job);
  }

  #accept(run: RunRecord, parent: AgentRecord | undefined, job: J): void {
    const agent = new AgentRecord(run, parent, this.#accepted++, job);
    this.#agents.set(agent.key, agent);
    parent?.children.add(agent);
    this.#effects.push({ type: 'accepted', agent: agent.key, id: agent.id, depth: agent.depth, job });
    this.#slots.want(agent);
    this.#keepTime(agent);
  }

  #admit(agent: AgentRecord): void {
    if (agent.phase === 'queued') {
      agent.phase = 'live';
      this.#effects.push({ type: 'start', agent: agent.key });
    } else {
      this.#askSlot(agent);
      this.#grantTurns(agent.run);
    }
    this.#keepTime(agent);
  }

  #askTurn(agent: AgentRecord, inputTokens: number): void {
    if (agent.phase !== 'live') return;
    if (agent.turns >= agent.budget.maxTurns) {
      this.#stop(agent, { status: 'exhausted', reason: 'turns' }, WITH_PARENT);
    } else if (inputTokens > agent.budget.contextWindow) {
      const error = `The next request, of about ${inputTokens} tokens, does not fit a context window of ${agent.budget.contextWindow}, and cannot be made shorter.`;
      this.#stop(agent, { status: 'failed', reason: 'context', error }, WITH_PARENT);
    } else {
      agent.askedTokens = inputTokens;
      this.#askSlot(agent);
    }
  }

  #askSlot(agent: AgentRecord): void {
    if (agent.slot !== 'held') this.#slots.want(agent);
    else if (agent.askedTokens !== undefined) agent.run.awaitingTokens.add(agent);
    else this.#effects.push({ type: 'grant-slot', agent: agent.key });
  }

  #grantTurns(run: RunRecord): void {
    const ending: Ending = { status: 'exhausted', reason: 'tokens' };
    for (const agent of run.awaitingTokens) {
      const reservation = reserveTokens(agent, agent.askedTokens ?? 0);
      if (reservation.outcome === 'wait') return;
      if (reservation.outcome === 'granted') this.#grantTurn(agent, reservation.outputTokens);
      else if (reservation.outcome === 'agent-exhausted') this.#stop(agent, ending, WITH_PARENT);
      // The whole run ends, or its root could report success over work that the limit cut short.
      else this.#stop(agent.root, ending, ending);
    }
  }

  #grantTurn(agent: AgentRecord, outputTokens: number | undefined): void {
    agent.run.awaitingTokens.delete(agent);
    agent.askedTokens = undefined;
    if (!agent.asksForSummary) agent.turns++;
    const wrapUp = agent.wrappingUp && !agent.asksForSummary;
    this.#effects.push({ type: 'grant-turn', agent: agent.key, wrapUp, outputTokens });
    this.#keepTime(agent);
  }

  /** Runs the right stopwatch for what the agent is doing, and brings its alarm forward if need be. */
  #keepTime(agent: AgentRecord): void {
    const { run, workTime } = agent;
    const working = agent.phase === 'live' && agent.slot === 'held' && !agent.throttled;
    workTime.set(working && !run.awaitingTokens.has(agent), this.#now);
    agent.queueTime.set(agent.slot === 'wanted', this.#now);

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
    agent.ending ??= ranOut ? { status: 'exhausted', reason: 'turns' } : reported;
    agent.killAt = Infinity;
    agent.run.awaitingTokens.delete(agent);
    spendTokens(agent, 0);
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
    const [workMs, queuedMs] = [agent.workTime.read(this.#now), agent.queueTime.read(this.#now)];
    this.#effects.push({ type: 'settled', agent: key, ending, workMs, queuedMs });
    parent?.children.delete(agent);
    if (parent) this.#settle(parent);
  }
}

function refusalFor({ phase, depth, run }: AgentRecord, { isHelper, past }: Job): Refusal | undefined {
  if (phase !== 'live') return 'stopping';
  if (isHelper || past) return undefined;
  if (depth >= run.budget.maxDepth) return 'depth';
  return run.subagents >= run.budget.maxAgents ? 'agents' : undefined;
}
