import type { JsonObject } from '../../machines/conversation.ts';
import type { Failure } from '../../machines/ending.ts';
import { didYouMean } from '../../machines/text.ts';
import { TroupeError } from '../errors.ts';
import type { AgentResult, AgentState, ItemResult, RunResult, Usage } from './results.ts';

export type AgentEventBody =
  | { type: 'agent_queued'; agentType: string; description: string; depth: number; inBackground: boolean }
  | { type: 'agent_started'; threadId: number; cwd: string }
  /** Its thread died, and it goes on from the journal. */
  | ({ type: 'agent_restarted' } & Failure)
  | { type: 'agent_state'; state: AgentState }
  /** More of the reply that is being written. */
  | { type: 'text'; text: string }
  /** The text of this turn so far is void, and the call will be made again. */
  | ({ type: 'retry'; delayMs: number } & Failure)
  /** Comes after every model call, so also after one for a summary, which is no turn of its own. */
  | { type: 'turn_ended'; turn: number; usage: Usage; isSummary?: boolean }
  | { type: 'compacted'; summary: string }
  /** A message for this agent has come. */
  | { type: 'message'; text: string }
  | { type: 'tool_started'; callId: string; tool: string; input: JsonObject }
  /** `preview` is the start and the end of the result. */
  | { type: 'tool_ended'; callId: string; tool: string; isError: boolean; characters: number; preview: string }
  /** A call needed approval, and there was nobody to ask. */
  | { type: 'tool_denied'; tool: string; reason: string }
  /** A hook's status message, or an MCP tool's progress. `source` is the hook's event or the tool. */
  | { type: 'status'; source: string; message: string }
  | { type: 'delegation_refused'; reason: 'depth' | 'agents' }
  | { type: 'agent_ended'; agent: AgentResult };

export type EventBody =
  | { type: 'run_started'; model: string; isResumed?: boolean }
  /** `total` is how many items the map now has. `completedBefore` of them were done before it was resumed. */
  | { type: 'items_added'; total: number; completedBefore: number }
  | { type: 'item_ended'; index: number; result: ItemResult }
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

const TYPES: Record<EventType, true> = {
  run_started: true,
  items_added: true,
  item_ended: true,
  warning: true,
  result: true,
  agent_queued: true,
  agent_started: true,
  agent_restarted: true,
  agent_state: true,
  text: true,
  retry: true,
  turn_ended: true,
  compacted: true,
  message: true,
  tool_started: true,
  tool_ended: true,
  tool_denied: true,
  status: true,
  delegation_refused: true,
  agent_ended: true,
};

/** A reader that is this far behind loses further events until it catches up, but never the result. */
export const MAX_UNREAD_EVENTS = 10_000;
/** The same, for events that are few but large. */
const MAX_UNREAD_CHARACTERS = 16_000_000;
/** One step of a very wide run can make more than that before any reader gets to run. */
const BURST_MS = 1000;

interface Reader {
  types: readonly EventType[] | undefined;
  unread: RunEvent[];
  unreadCharacters: number;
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
      if (isBehind(reader, event.time) && event.type !== 'result') continue;
      reader.unread.push(event);
      reader.unreadCharacters += charactersOf(event);
      reader.wake?.();
    }
  }

  /** Subscribes now, not at the first read, so that nothing falls between the two. */
  read(types?: readonly EventType[]): AsyncGenerator<RunEvent, void> {
    if (types !== undefined) checkTypes(types);
    const reader: Reader = { types, unread: this.#result ? [this.#result] : [], unreadCharacters: 0 };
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
        reader.unreadCharacters = 0;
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

function checkTypes(types: readonly string[]): void {
  const known = Object.keys(TYPES);
  if (!Array.isArray(types)) throw new TroupeError('INVALID_OPTION', 'events() takes an array of types, or nothing.');
  const stranger = types.findIndex((type) => !known.includes(type));
  if (stranger < 0) return;
  const name = String(types[stranger]);
  throw new TroupeError('INVALID_OPTION', `There is no event "${name}".${didYouMean(name, known)}`);
}

function wants({ types }: Reader, type: EventType): boolean {
  return type === 'result' || !types || types.includes(type);
}

function isBehind({ unread, unreadCharacters }: Reader, now: number): boolean {
  const isFull = unread.length >= MAX_UNREAD_EVENTS || unreadCharacters >= MAX_UNREAD_CHARACTERS;
  return isFull && now - (unread[0]?.time ?? now) > BURST_MS;
}

/** Only what can be long counts. */
function charactersOf(event: RunEvent): number {
  if (event.type === 'tool_started') return JSON.stringify(event.input).length;
  if (event.type === 'compacted') return event.summary.length;
  return event.type === 'text' || event.type === 'message' ? event.text.length : 0;
}
