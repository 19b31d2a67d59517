import { Immer } from 'immer';
import type { Message, Part, Reply, ToolResult, UserMessage } from './conversation.ts';
import { afterTurn, type Streak } from './loops.ts';
import { promptTokens, USUAL_DENSITY } from './usage.ts';

/** What an agent's model sees. It only grows, until compaction starts it anew. */
export interface Context {
  /** Kept word for word through every compaction. */
  readonly task: string;
  /** The message that last continued the agent, which is kept in the same way. */
  readonly followUp?: string;
  readonly messages: Message[];
  /** How many of the messages the gateway already has. None, in a new context. */
  readonly sent: number;
  /** How many messages at the start are the task and the summary. */
  readonly head: number;
  /** The pieces of the last message's text, which can be shortened one by one. */
  readonly notes: string[];
  readonly preambleCharacters: number;
  /** The size of the next request. */
  readonly characters: number;
  /** The same in tokens: the server's last count, plus an estimate for what came since. */
  readonly tokens: number;
  /** Tokens to a character, as the server last counted them. */
  readonly density: number;
  /** The last request that the server took, in tokens. Its window is at least this. */
  readonly acceptedTokens: number;
  readonly streak: Streak | undefined;
}

/** Shorter texts for the last message, by position among its results and then its notes. */
export interface Cut {
  texts: (string | null)[];
  note?: string;
}

/** About what a wire format adds to a call or a result. */
export const FRAME_CHARACTERS = 60;
/** A count outside these is a server's placeholder. */
const [LEAST_DENSITY, GREATEST_DENSITY] = [1 / 6, 1.2];
const TASK_FOLLOWS = 'Your task comes after your notes.';
const AFTER_SUMMARY = 'Those are your notes on the work so far. Go on with the task.';

// Freezing would cost more than the update itself, and nothing else writes to a context.
const { produce } = new Immer({ autoFreeze: false });

export function createContext(task: string, preambleCharacters: number): Context {
  const facts = { task, head: 1, notes: [], preambleCharacters, density: USUAL_DENSITY, acceptedTokens: 0 };
  return renewed({ ...facts, streak: undefined }, [fromUser([], [task])]);
}

/** Adds a reply together with its answer, so that the history never holds a call without its result. */
export function withExchange(
  context: Context,
  reply: Reply | undefined,
  results: ToolResult[],
  notes: string[],
  streak: Streak | undefined = afterTurn(context.streak, reply, results),
): Context {
  const parts = reply?.parts ?? [];
  // Servers reject an assistant message that says nothing.
  const saysSomething = results.length > 0 || parts.some((part) => part.type === 'text' && part.text.trim());
  const said: Message[] = saysSomething ? [{ role: 'assistant', parts }] : [];
  const answer = fromUser(results, notes);
  const counted = reply ? promptTokens(reply.tokens) : context.tokens;
  const density = Math.min(Math.max(counted / context.characters, LEAST_DENSITY), GREATEST_DENSITY);
  const [saidCharacters, answerCharacters] = [charactersOf(said), charactersOf([answer])];
  const saidTokens = Math.max(reply?.tokens.outputTokens ?? 0, Math.ceil(saidCharacters * density));
  // Not a draft: on every turn of a fresh thread, that costs more than all the rest of this.
  return {
    ...context,
    messages: context.messages.concat(said, answer),
    sent: reply ? context.messages.length : context.sent,
    notes,
    characters: context.characters + saidCharacters + answerCharacters,
    tokens: counted + saidTokens + newTokens({ density }, answerCharacters),
    density,
    acceptedTokens: reply ? counted : context.acceptedTokens,
    streak,
  };
}

export function withCut(context: Context, { texts, note }: Cut): Context {
  const last = lastMessage(context);
  const results = last.results.map((result, index) => ({ ...result, text: texts[index] ?? result.text }));
  const notes = context.notes.map((text, index) => texts[results.length + index] ?? text).concat(note ?? []);
  const shorter = fromUser(results, notes);
  const saved = charactersOf([last]) - charactersOf([shorter]);
  return produce(context, (draft) => {
    draft.messages = context.messages.with(-1, shorter);
    draft.sent = context.sent < context.messages.length ? context.sent : 0;
    draft.notes = notes;
    draft.characters -= saved;
    draft.tokens = Math.max(context.tokens - newTokens(context, saved), Math.ceil(draft.characters * context.density));
  });
}

/** The summary takes the place of the messages before `upTo`. It is the assistant's, so it gains no authority. */
export function withSummary(context: Context, summary: string, upTo: number): Context {
  const { task, followUp = '' } = context;
  const tail = context.messages.slice(upTo);
  // A fork's task and a follow-up arrive in the middle of a history, so what is kept of it may still hold them.
  const kept = tail.flatMap((message) => (message.role === 'user' ? message.text : []));
  const orders = [
    kept.includes(task) ? TASK_FOLLOWS : task,
    kept.some((text) => text.includes(followUp)) ? '' : followUp,
  ];
  const head: Message[] = [
    fromUser([], orders),
    { role: 'assistant', parts: [{ type: 'text', text: summary }] },
    fromUser([], [AFTER_SUMMARY]),
  ];
  return renewed({ ...context, head: head.length }, head.concat(tail));
}

export function lastMessage({ messages }: Context): UserMessage {
  return messages.at(-1) as UserMessage;
}

/** For text that the server has not seen, which may be denser than what it has. */
export function newTokens({ density }: Pick<Context, 'density'>, characters: number): number {
  return Math.ceil(characters * Math.max(density, USUAL_DENSITY));
}

export function charactersOf(messages: Message[]): number {
  let sum = 0;
  for (const message of messages) {
    if (message.role === 'assistant') for (const part of message.parts) sum += charactersOfPart(part);
    else sum += message.results.reduce((all, { text }) => all + text.length + FRAME_CHARACTERS, message.text.length);
  }
  return sum;
}

export function fromUser(results: ToolResult[], notes: string[]): UserMessage {
  return { role: 'user', results, text: notes.filter(Boolean).join('\n\n') };
}

function charactersOfPart(part: Part): number {
  return part.type === 'call' ? JSON.stringify(part.input).length + FRAME_CHARACTERS : part.text.length;
}

function renewed(facts: Omit<Context, 'messages' | 'sent' | 'characters' | 'tokens'>, messages: Message[]): Context {
  const characters = facts.preambleCharacters + charactersOf(messages);
  return { ...facts, messages, sent: 0, characters, tokens: newTokens(facts, characters) };
}
