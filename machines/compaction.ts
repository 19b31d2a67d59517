// How a context is kept inside its window. Shares are of the free part: what the prompt, tools and task leave over.
import { type Context, type Cut, charactersOf, FRAME_CHARACTERS, fromUser, lastMessage, newTokens } from './context.ts';
import type { Message } from './conversation.ts';
import { MAX_RESULT_CHARACTERS, shortened } from './excerpt.ts';
import { clip } from './text.ts';
import { USUAL_DENSITY } from './usage.ts';

const FULL_SHARE = 0.8;
const SUMMARY_SHARE = 0.15;
/** With a summary, this still leaves a context under `FULL_SHARE`. */
const EXCHANGE_SHARE = 0.6;
const SUMMARY_TOKENS = { least: 256, most: 16_000 };
/** With less room than this for each text, a path in each would crowd out the texts. */
const LEAST_EXCERPT = 600;
const LEAST_BEGINNING = 60;
/** Messages and the engine's own advice come after any reports. This much of the last notes is never cut. */
const SPARED_NOTES = 1200;
/** A model's reasoning counts as output, so a summary that was cut off gets this many times the room. */
const SECOND_TRY = 3;

const ASK_FOR_SUMMARY = `Your context is nearly full. Call no tool now. Write a summary of everything above, to take its \
place: you will keep only your first instructions and this summary. Give what you have done and found, with exact paths, \
names and figures; the files that you changed; your subagents' ids and results; any later instructions, word for word; \
and what is left to do.`;

/** What a server said when it refused a request as too large. */
export interface Overflow {
  tokens?: number;
  window?: number;
  /** The request may have been too large only with its output limit, which that window now lowers. */
  lowersOutputLimit?: boolean;
}

export interface SummaryRequest {
  messages: Message[];
  /** The summary will replace the messages before this one. */
  upTo: number;
  inputTokens: number;
  outputTokens: number;
  /** The most of the summary that the context has room for. */
  keptTokens: number;
}

/** The most that one result should take, before anything is known of its turn. */
export function resultRoom(window: number): number {
  return Math.max(LEAST_EXCERPT, Math.min(MAX_RESULT_CHARACTERS, Math.floor(window / 2 / USUAL_DENSITY)));
}

export function sizeOf({ tokens, characters, density }: Context): number {
  return Math.max(tokens, Math.ceil(characters * density));
}

export function needsSummary(context: Context, window: number): boolean {
  return excessOf(context, window) > 0 && latestExchange(context) > context.head;
}

/** Shortens the newest results and notes, if they would not fit even after a summary. The longest lose the most. */
export function cutFor(context: Context, window: number, save: (text: string) => string): Cut | undefined {
  const excess = excessOf(context, window);
  if (excess <= 0) return undefined;
  const latest = latestExchange(context);
  const exchangeTokens = newTokens(context, charactersOf(context.messages.slice(latest)));
  const overShare = latest > context.head ? exchangeTokens - EXCHANGE_SHARE * freeOf(context, window) : excess;
  const { results } = lastMessage(context);
  const texts = [...results.map(({ text }) => text), ...cuttableNotes(context)];
  const toLose = Math.min(excess, overShare) / Math.max(context.density, USUAL_DENSITY);
  const fair = fairShare(texts, toLose);
  const share = Math.max(LEAST_BEGINNING, fair);
  const isLong = (text: string): boolean => text.length > share;
  if (!texts.some(isLong)) return undefined;
  if (share >= LEAST_EXCERPT)
    return { texts: texts.map((text) => (isLong(text) ? shortened(text, share, save) : null)) };
  const whole = texts.flatMap((text, index) =>
    isLong(text) ? `## ${results[index]?.callId ?? 'Note'}\n\n${text}` : [],
  );
  // Every call needs its result, but a note can go altogether when there is no room for all the beginnings.
  const shown = Math.max(results.length + 1, Math.floor((texts.length * fair) / share));
  const beginning = (text: string): string => `${text.slice(0, share - 4).toWellFormed()} […]`;
  const leftOut = texts.slice(shown).filter(isLong).length;
  return {
    texts: texts.map((text, index) => (isLong(text) ? (index < shown ? beginning(text) : '') : null)),
    note: `What ends in […] was cut to fit${leftOut > 0 ? `, and ${leftOut} more were left out` : ''}. All of it is saved: Read ${save(whole.join('\n\n'))}`,
  };
}

/** Asks about as much of the history before the latest exchange as fits. Earlier bytes stay as they were, for the cache. */
export function summaryRequest(context: Context, window: number, wasCutOff = false): SummaryRequest {
  const { messages, head, density, preambleCharacters } = context;
  const wanted = Math.floor(SUMMARY_SHARE * freeOf(context, window));
  const keptTokens = Math.min(Math.max(wanted, SUMMARY_TOKENS.least), SUMMARY_TOKENS.most);
  const allowance = wasCutOff ? SECOND_TRY * keptTokens : keptTokens;
  const question = `${ASK_FOR_SUMMARY} Use at most ${Math.floor(keptTokens / 2)} words.`;
  const roomBeside = (tokens: number): number => (window - tokens) / density - preambleCharacters - question.length;
  const latest = latestExchange(context);
  let [upTo, characters] = [0, 0];
  for (const [index, message] of messages.slice(0, latest + 1).entries()) {
    // A reply starts an exchange, so a call is never parted from its result.
    const isBoundary = message.role === 'assistant' && index > head;
    if (isBoundary && (upTo === 0 || characters <= roomBeside(allowance))) upTo = index;
    characters += charactersOf([message]);
  }
  const asked = [...clippedTo(messages.slice(0, upTo), roomBeside(keptTokens)), fromUser([], [question])];
  const inputTokens = Math.ceil((preambleCharacters + charactersOf(asked)) * density);
  const outputTokens = Math.max(keptTokens, Math.min(allowance, window - inputTokens));
  return { messages: asked, upTo, inputTokens, outputTokens, keptTokens };
}

/** Corrects the window, and the estimate of the context's size, from a request of `sentTokens` that did not fit. */
export function afterOverflow(
  context: Context,
  window: number,
  sentTokens: number,
  told: Overflow,
): { context: Context; window: number } {
  const toldTokens = told.lowersOutputLimit ? 0 : Math.max(told.tokens ?? 0, Math.ceil((told.window ?? 0) * 1.05));
  const realTokens = Math.max(sentTokens, toldTokens);
  const known = context.acceptedTokens < realTokens ? context.acceptedTokens : 0;
  const tokens = Math.ceil((sizeOf(context) * realTokens) / sentTokens);
  return {
    context: { ...context, tokens, density: tokens / context.characters, sent: context.messages.length },
    window: Math.min(window, told.window ?? Math.max(known, Math.floor(realTokens / 2))),
  };
}

/** Zero when nothing that could be cut would help. */
function excessOf(context: Context, window: number): number {
  const free = freeOf(context, window);
  return free > 0 ? sizeOf(context) - window + (1 - FULL_SHARE) * free : 0;
}

function freeOf({ preambleCharacters, task, followUp = '', density }: Context, window: number): number {
  return window - (preambleCharacters + task.length + followUp.length) * density;
}

/** Those that are spared are given as empty. */
function cuttableNotes({ notes, followUp }: Context): string[] {
  let room = SPARED_NOTES;
  const lastFirst = notes.toReversed().map((note) => {
    if (note === followUp) return '';
    if (note.length > room) return note;
    room -= note.length;
    return '';
  });
  return lastFirst.reverse();
}

function latestExchange({ messages }: Context): number {
  return Math.max(
    0,
    messages.findLastIndex(({ role }) => role === 'assistant'),
  );
}

/** The length to which the longest texts must be cut, for all of them to lose this many characters. */
function fairShare(texts: string[], toLose: number): number {
  const lengths = texts.map(({ length }) => length).sort((a, b) => b - a);
  let sum = 0;
  for (const [index, length] of lengths.entries()) {
    sum += length;
    const share = Math.floor((sum - toLose) / (index + 1));
    if (share >= (lengths[index + 1] ?? -Infinity)) return share;
  }
  return Infinity;
}

/** Only a window that has shrunk can make a single exchange too large to ask about. */
function clippedTo(messages: Message[], room: number): Message[] {
  const toLose = charactersOf(messages) - room;
  if (toLose <= 0) return messages;
  const texts = messages.slice(1).flatMap((each) => (each.role === 'user' ? [each, ...each.results] : []));
  const share = Math.max(
    LEAST_BEGINNING,
    fairShare(
      texts.map(({ text }) => text),
      toLose,
    ) - FRAME_CHARACTERS,
  );
  return messages.map((message, index) =>
    message.role === 'assistant' || index === 0
      ? message
      : fromUser(
          message.results.map((result) => ({ ...result, text: clip(result.text, share) })),
          [clip(message.text, share)],
        ),
  );
}
