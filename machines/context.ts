import { produce } from 'immer';
import type { Message, Reply, ToolResult } from './conversation.ts';
import { estimateTokens, totalTokens } from './usage.ts';

/** An agent's history. It is frozen, and only ever grows. */
export interface Context {
  readonly messages: Message[];
  /** How many of the messages the gateway already has. */
  readonly sent: number;
  /** The size of the next request: the server's last count, plus an estimate for what came since. */
  readonly tokens: number;
}

export function createContext(task: string, preambleTokens: number): Context {
  return withInput({ messages: [], sent: 0, tokens: preambleTokens }, [], task);
}

export function withInput(context: Context, results: ToolResult[], text = ''): Context {
  return produce(context, (draft) => {
    draft.messages.push({ role: 'user', results, text });
    draft.tokens += estimateTokens(results.reduce((sum, result) => sum + result.text.length, text.length));
  });
}

export function withReply(context: Context, { parts, tokens }: Reply): Context {
  return produce(context, (draft) => {
    draft.sent = context.messages.length;
    draft.tokens = totalTokens(tokens);
    // Servers reject an assistant message that says nothing.
    if (parts.some((part) => part.type === 'call' || (part.type === 'text' && part.text.trim()))) {
      draft.messages.push({ role: 'assistant', parts });
    }
  });
}

export function unsentMessages(context: Context): Message[] {
  return context.messages.slice(context.sent);
}
