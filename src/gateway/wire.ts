import {
  isJsonObject,
  type JsonObject,
  type Message,
  type Part,
  type Preamble,
  type StopReason,
  type ToolCall,
} from '../../machines/conversation.ts';
import type { Tokens } from '../../machines/usage.ts';
import type { Tuning } from './model.ts';

/** A provider's format. It is pure: it encodes requests and decodes events. */
export interface Wire {
  readonly path: string;
  /** `isBound` is true for a model whose reasoning is valid only after the very history that led to it. */
  headers(key: string | undefined, isBound: boolean): Record<string, string>;
  /** The fields that never change, and the entries that open `messages`. */
  encodePreamble(model: string, preamble: Preamble): { fields: JsonObject; messages: JsonObject[] };
  encodeMessage(message: Message): JsonObject[];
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

/** Undefined when the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
