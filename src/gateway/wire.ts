import {
  isJsonObject,
  type JsonObject,
  type Message,
  type Part,
  type Preamble,
  type StopReason,
  type ToolCall,
  type ToolResult,
} from '../../machines/conversation.ts';
import type { Tokens } from '../../machines/usage.ts';
import { parseJson } from '../json.ts';
import type { Tuning } from './model.ts';

/** A provider's format. It is pure: it encodes requests and decodes events. */
export interface Wire {
  /** Follows the base URL, and may hold a query. */
  readonly path: string;
  /** The request's field that lists the history. */
  readonly historyField: string;
  /** Asked for on every call, and dropped like any tuning if the server refuses it. */
  readonly defaults?: Pick<CallOptions, 'summary'>;
  /** `isBound` is true for a model whose reasoning is valid only after the very history that led to it. */
  headers(key: string | undefined, isBound: boolean): Record<string, string>;
  /** The fields that never change, and the entries that open the history. */
  encodePreamble(model: string, preamble: Preamble): { fields: JsonObject; messages: JsonObject[] };
  /** `previous` holds the calls that the message's results answer. */
  encodeMessage(message: Message, previous: Message | undefined): JsonObject[];
  /** The fields that may differ from call to call. */
  encodeOptions(options: CallOptions): JsonObject;
  /** `turn` makes the ids that the decoder invents unique within a conversation. */
  createDecoder(turn: number, onText: (text: string) => void): Decoder;
}

export interface CallOptions extends Tuning {
  model: string;
  isBound: boolean;
  toolsOff: boolean;
  /** Set when a budget bounds the reply. */
  outputTokens: number | undefined;
  /** Asks for summaries of reasoning that the server keeps hidden. */
  summary?: 'auto';
}

export interface Decoder {
  /** Takes one event's data, or a whole response. Throws a `ModelError` when that reports one. */
  push(data: string): void;
  /** How much content has come. It stands still on a keep-alive. */
  readonly characters: number;
  /** The stream's last event has come. */
  readonly ended: boolean;
  /** As reported so far. */
  readonly tokens: Tokens | undefined;
  /** Undefined unless the model got to the end of its reply. */
  finish(): { parts: Part[]; stop: StopReason } | undefined;
}

export function toolCall(id: string, name: string, argumentText: string): ToolCall {
  const input = argumentText.trim() ? parseJson(argumentText) : {};
  if (isJsonObject(input)) return { type: 'call', id, name, input };
  return { type: 'call', id, name, input: {}, malformed: argumentText.slice(0, 200).toWellFormed() };
}

/** Servers leave out and repeat the ids of calls. */
export function withUniqueIds<Each extends Part>(parts: Each[], turn: number): Each[] {
  const taken = new Set<string>();
  return parts.map((part) => {
    if (part.type !== 'call') return part;
    const id = part.id && !taken.has(part.id) ? part.id : `call_${turn}_${taken.size}`;
    taken.add(id);
    return { ...part, id };
  });
}

/** For servers whose count of the prompt includes its cached tokens. */
export function splitPrompt(prompt = 0, cacheReadTokens = 0, cacheWriteTokens = 0): Omit<Tokens, 'outputTokens'> {
  return { inputTokens: Math.max(0, prompt - cacheReadTokens - cacheWriteTokens), cacheReadTokens, cacheWriteTokens };
}

/** For formats that have no error flag, where the text must say it. */
export function flaggedText({ text, isError }: ToolResult): string {
  return isError ? `Error: ${text}` : text;
}

export function bearer(key: string | undefined): Record<string, string> {
  return key ? { authorization: `Bearer ${key}` } : {};
}
