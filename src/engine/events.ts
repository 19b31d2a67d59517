import type { JsonObject } from '../../machines/conversation.ts';
import type { Failure } from '../../machines/ending.ts';
import type { ToolSummary } from '../../machines/protocol.ts';
import type { AgentResult, AgentState, RunResult, Usage } from './results.ts';

export type AgentEventBody =
  | { type: 'agent_queued'; agentType: string; description: string; depth: number }
  | { type: 'agent_started'; threadId: number }
  | { type: 'agent_state'; state: AgentState }
  /** More of the reply that is being written. */
  | { type: 'text'; text: string }
  /** The text of this turn so far is void, and the call will be made again. */
  | ({ type: 'retry'; delayMs: number } & Failure)
  | { type: 'turn_ended'; turn: number; usage: Usage }
  | { type: 'tool_started'; callId: string; tool: string; input: JsonObject }
  | ({ type: 'tool_ended'; tool: string } & ToolSummary)
  /** A call needed approval, and there was nobody to ask. */
  | { type: 'tool_denied'; tool: string; reason: string }
  /** A hook's status message, or an MCP tool's progress. `source` is the hook's event or the tool. */
  | { type: 'status'; source: string; message: string }
  | { type: 'delegation_refused'; reason: 'depth' | 'agents' }
  | { type: 'agent_ended'; agent: AgentResult };

export type EventBody =
  | { type: 'run_started'; model: string }
  | { type: 'warning'; message: string }
  | (AgentEventBody & { agentId: string; parentId: string | null })
  | ({ type: 'result' } & RunResult);

export type RunEvent = EventBody & {
  /** Counts up from 1. To a reader of all types, a gap means that it fell behind and lost events. */
  seq: number;
  /** In milliseconds since 1970. */
  time: number;
  runId: string;
  simulated?: boolean;
};

export type EventType = RunEvent['type'];

/** A reader that is this far behind loses further events until it catches up, but never the result. */
export const MAX_UNREAD_EVENTS = 10_000;
/** One step of a very wide run can make more than that before any reader gets to run. */
const BURST_MS = 1000;

interface Reader {
  types: readonly EventType[] | undefined;
  unread: RunEvent[];
  wake?: () => void;
}

/** Hands a run's events to its readers. It keeps nothing for readers that have not come yet, except the result. */
export class EventStream {
  readonly #readers = new Set<Reader>();
  readonly #stamp: { runId: string; simulated?: true };
  #seq = 0;
  #result: RunEvent | undefined;

  constructor(runId: string, simulated: boolean) {
    this.#stamp = simulated ? { runId, simulated } : { runId };
  }

  isWanted(type: EventType): boolean {
    for (const reader of this.#readers) if (wants(reader, type)) return true;
    return type === 'result';
  }

  emit(body: EventBody): void {
    const seq = ++this.#seq;
    if (!this.isWanted(body.type)) return;
    const event: RunEvent = Object.assign({ type: body.type, seq, time: Date.now() }, this.#stamp, body);
    if (event.type === 'result') this.#result = event;
    for (const reader of this.#readers) {
      if (!wants(reader, event.type)) continue;
      if (!isBehind(reader, event.time) || event.type === 'result') reader.unread.push(event);
      reader.wake?.();
    }
  }

  /** Subscribes now, not at the first read, so that nothing falls between the two. */
  read(types?: readonly EventType[]): AsyncGenerator<RunEvent, void> {
    const reader: Reader = { types, unread: this.#result ? [this.#result] : [] };
    this.#readers.add(reader);
    return this.#drain(reader);
  }

  async *#drain(reader: Reader): AsyncGenerator<RunEvent, void> {
    try {
      while (true) {
        if (reader.unread.length === 0) {
          await new Promise<void>((resolve) => {
            reader.wake = resolve;
          });
        }
        reader.wake = undefined;
        for (const event of reader.unread.splice(0)) {
          yield event;
          if (event.type === 'result') return;
        }
      }
    } finally {
      this.#readers.delete(reader);
    }
  }
}

function wants({ types }: Reader, type: EventType): boolean {
  return type === 'result' || !types || types.includes(type);
}

function isBehind({ unread }: Reader, now: number): boolean {
  return unread.length >= MAX_UNREAD_EVENTS && now - (unread[0]?.time ?? now) > BURST_MS;
}
