import { callsOf, type Reply, type ToolCall, textOf } from '../../machines/conversation.ts';
import type { Ending, Failure } from '../../machines/ending.ts';
import type { ToolSummary } from '../../machines/protocol.ts';
import { addTokens, NO_TOKENS, type Tokens } from '../../machines/usage.ts';
import type { Secrets } from '../gateway/secrets.ts';
import type { KeptWorktree } from '../services/worktrees.ts';
import type { AgentEventBody, EventStream } from './events.ts';
import { type AgentFacts, type AgentResult, type AgentSnapshot, type AgentState, usageOf } from './results.ts';
import type { Role } from './role.ts';

const TEXT_BATCH_MS = 50;

export interface Audience {
  events: EventStream;
  secrets: Secrets;
  onChange(log: AgentLog): void;
}

/** What the host has seen an agent do. It outlives the agent's thread, so a killed agent still has its text and usage. */
export class AgentLog {
  result: AgentResult | undefined;
  readonly changedFiles = new Set<string>();
  readonly #facts: AgentFacts;
  readonly #audience: Audience;
  #state: AgentState = 'queued';
  #startedAt: number | null = null;
  #endedAt: number | null = null;
  #said: string[] = [];
  #calls = new Map<string, ToolCall>();
  /** The reply that is streaming in, and the end of it that readers have not had. */
  #draft = '';
  #unsent = '';
  #isHeard = false;
  #batchTimer: NodeJS.Timeout | undefined;

  constructor(id: string, role: Role, description: string, audience: Audience) {
    const { definition, depth, model, budget } = role;
    const { name: type, color, showOutput = false } = definition;
    this.#facts = {
      id,
      parentId: depth === 0 ? null : id.slice(0, id.lastIndexOf('.')),
      type,
      description,
      color,
      showOutput,
      depth,
      model: model.name,
      threadId: null,
      turns: 0,
      maxTurns: budget.maxTurns,
      usage: usageOf(NO_TOKENS),
    };
    this.#audience = audience;
    this.note({ type: 'agent_queued', agentType: type, description, depth });
  }

  get type(): string {
    return this.#facts.type;
  }

  note(body: AgentEventBody): void {
    this.#audience.events.emit(Object.assign(body, { agentId: this.#facts.id, parentId: this.#facts.parentId }));
    this.#audience.onChange(this);
  }

  started(threadId: number): void {
    this.#facts.threadId = threadId;
    this.#startedAt = Date.now();
    this.note({ type: 'agent_started', threadId });
  }

  enter(state: AgentState): void {
    if (state === this.#state || this.#state === 'stopping') return;
    this.#state = state;
    this.note({ type: 'agent_state', state });
  }

  movedTo(model: string): void {
    this.#facts.model = model;
  }

  turnStarted(): void {
    this.#facts.turns++;
    this.#isHeard = this.#audience.events.isWanted('text');
    this.enter('thinking');
  }

  readonly streamed = (text: string): void => {
    this.#draft += text;
    if (!this.#isHeard) return;
    this.#unsent += text;
    this.#batchTimer ??= setTimeout(() => this.#sendText(false), TEXT_BATCH_MS);
  };

  retrying(failure: Failure, delayMs: number): void {
    this.#draft = '';
    this.#unsent = '';
    this.note({ type: 'retry', delayMs, ...failure });
    this.enter('retrying');
  }

  /** Without a reply, the text that had streamed in is kept: it was paid for. */
  turnEnded(tokens: Tokens, reply: Reply | undefined): void {
    this.#sendText(true);
    this.#said.push(reply ? textOf(reply.parts) : this.#draft);
    this.#draft = '';
    this.#calls = new Map(callsOf(reply?.parts ?? []).map((call) => [call.id, call]));
    this.#facts.usage = usageOf(addTokens(this.#facts.usage, tokens));
    this.note({ type: 'turn_ended', turn: this.#facts.turns, usage: usageOf(tokens) });
  }

  toolStarted(callId: string): void {
    const { name = '', input = {} } = this.#calls.get(callId) ?? {};
    this.enter('acting');
    this.note({ type: 'tool_started', callId, tool: name, input });
  }

  toolEnded({ callId, isError, characters, preview }: ToolSummary): void {
    this.note({ type: 'tool_ended', callId, tool: this.#calls.get(callId)?.name ?? '', isError, characters, preview });
  }

  ended(ending: Ending, workMs: number, queuedMs: number, worktree?: KeptWorktree): AgentResult {
    const said = ending.status === 'completed' ? this.#said.slice(-1) : this.#said;
    const text = said.filter((part) => part.trim()).join('\n\n');
    this.result = {
      ...this.#facts,
      ...ending,
      text,
      ...(worktree && { worktree }),
      changedFiles: [...this.changedFiles],
      workMs: Math.round(workMs),
      queuedMs: Math.round(queuedMs),
    };
    this.#endedAt = Date.now();
    this.#said = [];
    this.#calls.clear();
    this.note({ type: 'agent_ended', agent: this.result });
    return this.result;
  }

  snapshot(): AgentSnapshot {
    const state = this.result?.status ?? this.#state;
    return {
      ...this.#facts,
      usage: { ...this.#facts.usage },
      state,
      startedAt: this.#startedAt,
      endedAt: this.#endedAt,
    };
  }

  #sendText(isLast: boolean): void {
    clearTimeout(this.#batchTimer);
    this.#batchTimer = undefined;
    const { secrets } = this.#audience;
    const text = secrets.redact(this.#unsent);
    const end = text.length - (isLast ? 0 : secrets.undecided(text));
    if (end > 0) this.note({ type: 'text', text: text.slice(0, end) });
    this.#unsent = text.slice(end);
  }
}
