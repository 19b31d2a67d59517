import { callsOf, type Reply, type ToolCall } from '../../machines/conversation.ts';
import type { Failure } from '../../machines/ending.ts';
import type { ActorStep, CallResult } from '../../machines/steps.ts';
import { clip } from '../../machines/text.ts';
import { totalTokens } from '../../machines/usage.ts';
import type { Secrets } from '../gateway/secrets.ts';
import type { Dossier } from '../journal/dossier.ts';
import type { AgentEntryBody, Attempt, Ended } from '../journal/entries.ts';
import type { AgentEventBody } from './events.ts';
import { type AgentResult, type AgentState, addUsage, NO_USAGE, type Usage } from './results.ts';
import type { RunLog } from './run.ts';

const TEXT_BATCH_MS = 50;
const PREVIEW_CHARACTERS = 1000;

/** Tells the journal and the run's readers what the host sees an agent do. */
export class AgentLog {
  readonly dossier: Dossier;
  state: AgentState = 'queued';
  readonly #run: RunLog;
  readonly #secrets: Secrets;
  #calls: ToolCall[] = [];
  /** The reply that is streaming in, and the end of it that readers have not had. */
  #draft = '';
  #unsent = '';
  #isHeard = false;
  #isSummary = false;
  /** Of the attempts at this call so far. */
  #used: Usage = NO_USAGE;
  #waitingSince: number | undefined;
  #waitedMs = 0;
  #batchTimer: NodeJS.Timeout | undefined;

  constructor(dossier: Dossier, run: RunLog, secrets: Secrets) {
    const { type: agentType, description, depth } = dossier.facts;
    this.dossier = dossier;
    this.#run = run;
    this.#secrets = secrets;
    this.note({ type: 'agent_queued', agentType, description, depth, inBackground: dossier.inBackground });
  }

  record(body: AgentEntryBody): void {
    this.#run.record({ ...body, agent: this.dossier.facts.id });
  }

  note(body: AgentEventBody): void {
    this.#run.note(this.dossier, body);
  }

  started(threadId: number, cwd: string): void {
    this.record({ type: 'started', threadId });
    this.note({ type: 'agent_started', threadId, cwd });
  }

  enter(state: AgentState): void {
    if (state === this.state || this.state === 'stopping') return;
    this.state = state;
    if (state === 'waitingForTurn') this.#waitingSince ??= performance.now();
    this.note({ type: 'agent_state', state });
  }

  callStarted(isSummary: boolean): void {
    if (!isSummary) this.dossier.facts.turns = this.dossier.replies + 1;
    this.#isSummary = isSummary;
    this.#used = NO_USAGE;
    this.#isHeard = !isSummary && this.#run.events.isWanted('text');
    this.retried();
  }

  readonly streamed = (text: string): void => {
    this.#draft += text;
    if (!this.#isHeard) return;
    this.#unsent += text;
    this.#batchTimer ??= setTimeout(() => this.#sendText(false), TEXT_BATCH_MS);
  };

  attemptEnded(usage: Usage): void {
    this.#used = addUsage(this.#used, usage);
    if (totalTokens(usage) > 0) this.record({ type: 'spent', ...this.#costOfAttempt(usage) });
  }

  retrying(failure: Failure, delayMs: number): void {
    this.#draft = '';
    this.#unsent = '';
    // To wait out a fault is part of the call, and no queueing.
    if (failure.reason !== 'rate-limit') this.#waitingSince = undefined;
    this.note({ type: 'retry', delayMs, ...failure });
    this.enter('retrying');
  }

  retried(): void {
    if (this.#waitingSince !== undefined) this.#waitedMs += performance.now() - this.#waitingSince;
    this.#waitingSince = undefined;
    this.enter(this.#isSummary ? 'compacting' : 'thinking');
  }

  callEnded(usage: Usage, reply: Reply | undefined, isWrapUp: boolean): void {
    const { facts } = this.dossier;
    this.#sendText(true);
    const cost = this.#costOfAttempt(usage);
    if (this.#isSummary) this.record({ type: 'spent', ...cost });
    else if (!reply) this.record({ type: 'spent', ...cost, text: this.#draft });
    else this.record({ type: 'reply', reply, model: facts.model, ...cost, ...(isWrapUp && { isWrapUp }) });
    this.#draft = '';
    if (reply) this.expectResults(reply);
    this.note({
      type: 'turn_ended',
      turn: facts.turns,
      usage: addUsage(this.#used, usage),
      ...(this.#isSummary && { isSummary: true }),
    });
  }

  expectResults({ parts }: Reply): void {
    this.#calls = callsOf(parts);
  }

  toolStarted(call: number): void {
    const { id: callId = '', name: tool = '', input = {} } = this.#calls[call] ?? {};
    this.enter('acting');
    this.note({ type: 'tool_started', callId, tool, input });
  }

  toolEnded(result: CallResult, durationMs: number, read: string[] | undefined): void {
    this.record({ type: 'result', tool: this.#calls[result.call]?.name ?? '', ...result, durationMs, read });
    this.toolAborted(result);
  }

  /** Readers hear of it, but it is no result for the journal. */
  toolAborted({ call, text, isError }: CallResult): void {
    const { id: callId = '', name: tool = '' } = this.#calls[call] ?? {};
    // A key that is cut in two can no longer be recognised.
    const preview = this.#run.events.isWanted('tool_ended') ? clip(this.#secrets.redact(text), PREVIEW_CHARACTERS) : '';
    this.note({ type: 'tool_ended', callId, tool, isError, characters: text.length, preview });
  }

  stepped(step: ActorStep, read: string[] | undefined): void {
    this.record(step.type === 'exchange' ? { ...step, read } : step);
    if (step.type === 'compacted') this.note({ type: 'compacted', summary: step.summary });
  }

  refused(reason: 'depth' | 'agents'): void {
    this.record({ type: 'refused' });
    this.note({ type: 'delegation_refused', reason });
  }

  /** The journal holds the answer's JSON. What a zod schema made of it can be anything, and is only in the result. */
  ended(ended: Omit<Ended, 'turns'>, output: unknown): AgentResult {
    this.record({ type: 'ended', ...ended, turns: this.dossier.facts.turns });
    const agent = this.dossier.outcome;
    if ('output' in agent) agent.output = output;
    this.note({ type: 'agent_ended', agent });
    return agent;
  }

  #costOfAttempt(usage: Usage): Attempt {
    const waitedMs = Math.round(this.#waitedMs) || undefined;
    this.#waitedMs = 0;
    return { usage, waitedMs };
  }

  #sendText(isLast: boolean): void {
    clearTimeout(this.#batchTimer);
    this.#batchTimer = undefined;
    const text = this.#secrets.redact(this.#unsent);
    const end = text.length - (isLast ? 0 : this.#secrets.undecided(text));
    if (end > 0) this.note({ type: 'text', text: text.slice(0, end) });
    this.#unsent = text.slice(end);
  }
}
