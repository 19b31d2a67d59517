// The agent's data, and what each event does to it. The statechart decides when.
import { afterOverflow, cutFor, needsSummary, type SummaryRequest, sizeOf, summaryRequest } from './compaction.ts';
import { type Context, createContext, withCut, withExchange, withSummary } from './context.ts';
import { callsOf, type Reply, type ToolResult, textOf, withoutThinking } from './conversation.ts';
import type { Ending } from './ending.ts';
import { MAX_RESULT_CHARACTERS, shortened } from './excerpt.ts';
import { afterTurn, loopEnding, loopWarning } from './loops.ts';
import type { AgentMessage, AgentSpec, MailWait, ModelFailure, Settled } from './protocol.ts';
import { clip } from './text.ts';
import { isWrapUp, WRAP_UP_NOTE } from './turns.ts';

/** All that the chart can do to the world. */
export interface AgentEffects {
  send(message: AgentMessage): void;
  /** Answered by `calls-finished`, also after an abort. */
  runCalls(reply: Reply, settled: Settled | undefined): void;
  abortCalls(): void;
  /** Keeps a text outside the context, and returns the path by which it can be read. */
  save(text: string): string;
}

/** What is about to join the context. Before the first turn, there can be mail without a reply. */
export interface Exchange {
  reply: Reply | undefined;
  results: ToolResult[];
  note?: string;
  /** The note says that the reply was no use. */
  isCorrection?: boolean;
  /** The reply would be final, but for children that still run. */
  awaitsMail?: boolean;
}

export interface Progress {
  spec: AgentSpec;
  effects: AgentEffects;
  context: Context;
  /** In tokens. A server can show it to be smaller than the spec says. */
  window: number;
  turn: number;
  /** How many replies in a row were no use. */
  corrections: number;
  hasMail: boolean;
  /** Held while the agent waits for mail. */
  exchange: Exchange;
  /** The request for a summary that is out. */
  asked?: SummaryRequest & { toolsOff: boolean };
  /** Requests that the server has refused as too large, since it last took one. */
  overflows: number;
  ending?: Ending;
}

const MAX_OVERFLOWS = 8;
export const NO_EXCHANGE: Exchange = { reply: undefined, results: [] };

export function progressAtStart({ spec, effects }: Pick<Progress, 'spec' | 'effects'>): Progress {
  const { past, task, preambleCharacters, contextWindow: window, hasMail = false } = spec;
  const context = past?.context ?? createContext(task, preambleCharacters);
  const turn = past?.turn ?? 1;
  return { spec, effects, context, window, turn, corrections: 0, hasMail, exchange: NO_EXCHANGE, overflows: 0 };
}

/** Undefined when there is no need to ask. Its last turn is an agent's last chance to hear from its children. */
export function mailWait({ spec, turn, hasMail }: Progress, exchange: Exchange): MailWait | undefined {
  if (exchange.reply && turn + 1 >= spec.maxTurns) return 'all';
  if (exchange.awaitsMail) return 'some';
  return hasMail ? 'none' : undefined;
}

export function addExchange(progress: Progress, exchange: Exchange, letters: string[]): Partial<Progress> {
  const { spec, effects, context } = progress;
  const { reply, results, note, isCorrection } = exchange;
  if (!reply && letters.length === 0) return {};
  const streak = afterTurn(context.streak, reply, results);
  const turn = progress.turn + (reply ? 1 : 0);
  const advice = isWrapUp(turn, spec) ? [WRAP_UP_NOTE] : [note, loopWarning(streak)];
  const mail = letters.map((letter) => shortened(letter, MAX_RESULT_CHARACTERS, effects.save));
  const notes = [...mail, ...advice].filter((text): text is string => Boolean(text));
  effects.send({ type: 'step', step: { type: 'exchange', notes } });
  return {
    turn,
    context: withExchange(context, reply, results, notes, streak),
    corrections: isCorrection ? progress.corrections + 1 : 0,
    exchange: NO_EXCHANGE,
    overflows: 0,
    ending: loopEnding(streak),
  };
}

export function cutToFit({ context, window, effects }: Progress): Context {
  const cut = cutFor(context, window, effects.save);
  if (!cut) return context;
  effects.send({ type: 'step', step: { type: 'cut', ...cut } });
  return withCut(context, cut);
}

export function requestTurn({ effects, context }: Progress): void {
  const { messages, sent, tokens } = context;
  effects.send({ type: 'turn-request', messages: messages.slice(sent), isNewContext: sent === 0, inputTokens: tokens });
}

/** Tools stay on at first, since switching them off loses the provider's cache of the whole history. */
export function requestSummary({ effects, context, window }: Progress, unusable?: Reply): Partial<Progress> {
  const toolsOff = unusable !== undefined;
  const asked = { ...summaryRequest(context, window, unusable?.stop === 'output-limit'), toolsOff };
  const { messages, inputTokens, outputTokens } = asked;
  effects.send({
    type: 'turn-request',
    messages,
    isNewContext: true,
    inputTokens,
    summary: { outputTokens, toolsOff },
  });
  return { asked };
}

export function isSummary({ asked }: Progress, { parts, stop }: Reply): boolean {
  if (stop !== 'finished' && stop !== 'for-calls') return false;
  return withoutThinking(textOf(parts)) !== '' && (asked?.toolsOff === true || callsOf(parts).length === 0);
}

export function addSummary({ effects, context, asked }: Progress, reply: Reply): Partial<Progress> {
  const { upTo, keptTokens } = asked as SummaryRequest;
  // Not every server keeps to the limit.
  const summary = clip(withoutThinking(textOf(reply.parts)), 5 * keptTokens);
  effects.send({ type: 'step', step: { type: 'compacted', summary, upTo } });
  return { context: withSummary(context, summary, upTo), asked: undefined };
}

/** A request that was too large is sent again only if it can be made smaller. */
export function afterFailure(progress: Progress, { failure, overflow }: ModelFailure): Partial<Progress> {
  const ending: Ending = { status: 'failed', ...failure };
  if (!overflow || progress.overflows >= MAX_OVERFLOWS) return { ending };
  const sentTokens = progress.asked?.inputTokens ?? sizeOf(progress.context);
  const { context, window } = afterOverflow(progress.context, progress.window, sentTokens, overflow);
  const cut = cutToFit({ ...progress, context, window });
  if (cut === context && !overflow.lowersOutputLimit && !needsSummary(context, window)) return { ending };
  return { context: cut, window, asked: undefined, overflows: progress.overflows + 1 };
}
