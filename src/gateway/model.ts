import type { Message, Preamble, Reply } from '../../machines/conversation.ts';
import type { Failure } from '../../machines/ending.ts';
import type { Price } from '../../machines/prices.ts';
import type { Standing } from '../../machines/supervisor/standing.ts';
import type { Tokens } from '../../machines/usage.ts';

export const EFFORTS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'] as const;

export type Effort = (typeof EFFORTS)[number];

/** A model that does not take one of these runs at its own default. */
export interface Tuning {
  effort?: Effort;
  temperature?: number;
}

export interface Model {
  /** As the user names it, such as `anthropic/claude-sonnet-5`. */
  readonly name: string;
  readonly simulated: boolean;
  /** The output limit of a call, where one is sent. */
  readonly replyTokens: number;
  readonly contextWindow?: number;
  readonly price?: Price;
  open(preamble: Preamble, tuning: Tuning): Conversation;
}

/** One agent's calls to a model. It remembers the history, so each message is handed over, and encoded, once. */
export interface Conversation {
  /** Never rejects: a failure is an outcome. */
  call(call: ModelCall, observer: CallObserver): Promise<CallOutcome>;
}

export interface ModelCall {
  /** Those added since the last call. */
  messages: Message[];
  /** Makes the ids that a decoder invents unique within an agent's history. */
  turn: number;
  toolsOff: boolean;
  /** An estimate. */
  inputTokens: number;
  outputTokens: number | undefined;
  standing: Standing;
  signal: AbortSignal;
}

export interface CallObserver {
  onText(text: string): void;
  /** A remote agent is about to get its task. It throws if that must not happen. */
  onSideEffect?(): void;
  /** The text so far is void. */
  onRetry(failure: Failure, delayMs: number): void;
  /** The call hands back its grant, having used `tokens` of it. It is throttled unless it waits out a fault. */
  onWait(tokens: Tokens, isThrottled: boolean): void;
  /** Resolves, on a new grant or an abort, to the output limit. */
  onResume(): Promise<number | undefined>;
  /** The call goes on, but not as it was asked for. `model` is the one that now answers. */
  onFallback(warning: string, model: string): void;
}

/** `tokens` are those of the last attempt. A provider bills for one that breaks, too. */
export type CallOutcome = { tokens: Tokens } & (
  | { type: 'replied'; reply: Reply }
  | { type: 'failed'; failure: Failure }
  | { type: 'aborted' }
);
