import type { Tokens } from './usage.ts';

export type JsonObject = { [key: string]: unknown };

/** One entry of an agent's history, in no provider's format. */
export type Message = UserMessage | AssistantMessage;

export interface UserMessage {
  role: 'user';
  results: ToolResult[];
  /** The task, or a note from the engine. It follows the results. */
  text: string;
  /** How much of the start of a task its siblings have too, where that is worth caching. */
  sharedCharacters?: number;
}

export interface AssistantMessage {
  role: 'assistant';
  parts: Part[];
}

export type Part = Text | ToolCall | Reasoning;

export interface Text {
  type: 'text';
  text: string;
  /** Provider fields that must go back with this text. */
  echo?: JsonObject;
}

export interface ToolCall {
  type: 'call';
  id: string;
  name: string;
  /** Empty when the arguments were malformed, because servers reject a history that holds broken JSON. */
  input: JsonObject;
  /** The start of arguments that were not a JSON object. */
  malformed?: string;
  /** Provider fields that must go back with this call. */
  echo?: JsonObject;
}

/** Reasoning, or any other provider data that must go back exactly as it came. */
export interface Reasoning {
  type: 'reasoning';
  text: string;
  echo: JsonObject;
}

export interface ToolResult {
  callId: string;
  text: string;
  isError: boolean;
}

export interface ToolSchema {
  name: string;
  description: string;
  inputSchema: JsonObject;
}

/** The start of every request that an agent makes. It never changes, so providers can cache it. */
export interface Preamble {
  system: string;
  tools: ToolSchema[];
}

export type StopReason = 'finished' | 'for-calls' | 'output-limit' | 'context-limit' | 'refusal' | 'paused';

export interface Reply {
  parts: Part[];
  stop: StopReason;
  tokens: Tokens;
}

export function textOf(parts: Part[], type: 'text' | 'reasoning' = 'text'): string {
  return parts.map((part) => (part.type === type ? part.text : '')).join('');
}

/** Some servers leave a model's reasoning at the start of its text. */
export function withoutThinking(text: string): string {
  return text.replace(/^\s*<think>[\s\S]*?(?:<\/think>|$)/, '').trim();
}

export function callsOf(parts: Part[]): ToolCall[] {
  return parts.filter((part) => part.type === 'call');
}

/** A history without what only the provider that wrote it understands, and with call ids that every provider takes. */
export function portable(history: Message[]): Message[] {
  let ids = new Map<string, string>();
  return history.map((message, index): Message => {
    if (message.role === 'user') {
      const results = message.results.map((result) => ({ ...result, callId: ids.get(result.callId) ?? result.callId }));
      return { ...message, results };
    }
    ids = new Map();
    const parts = message.parts.flatMap((part, position): Part[] => {
      if (part.type !== 'call') return part.type === 'text' ? [{ type: 'text', text: part.text }] : [];
      // Some servers use an id again in each turn, or make it longer than the 40 characters that others allow.
      const id = `${part.id.replace(/[^\w-]/g, '_').slice(0, 28)}_${index}_${position}`;
      ids.set(part.id, id);
      return [{ ...part, id, echo: undefined }];
    });
    return { ...message, parts };
  });
}

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
