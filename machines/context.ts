import { Immer } from 'immer';
import type { Message, Reply, ToolResult } from './conversation.ts';
import { estimateTokens, totalTokens } from './usage.ts';

/** An agent's history. It only ever grows. */
export interface Context {
  readonly messages: Message[];
  /** How many of the messages the gateway already has. */
  readonly sent: number;
  /** The size of the next request: the server's last count, plus an estimate for what came since. */
  readonly tokens: number;
}

// Freezing would cost more than the update itself, and the context never leaves its actor.
const { produce } = new Immer({ autoFreeze: false });

export function createContext(task: string, preambleTokens: number): Context {
  const messages: Message[] = [{ role: 'user', results: [], text: task }];
  return { messages, sent: 0, tokens: preambleTokens + estimateTokens(task.length) };
}

/** Adds a reply together with its answer, so that the history never holds a call without its result. */
export function withExchange(context: Context, { parts, tokens }: Reply, results: ToolResult[], note: string): Context {
  // Servers reject an assistant message that says nothing.
  const saysSomething = results.length > 0 || parts.some((part) => part.type === 'text' && part.text.trim());
  const answer: Message = { role: 'user', results, text: note };
  const added = results.reduce((sum, { text }) => sum + text.length, note.length);
  return produce(context, (draft) => {
    draft.messages = context.messages.concat(saysSomething ? [{ role: 'assistant', parts }, answer] : answer);
    draft.sent = context.messages.length;
    draft.tokens = totalTokens(tokens) + estimateTokens(added);
  });
}

export function unsentMessages(context: Context): Message[] {
  return context.messages.slice(context.sent);
}
