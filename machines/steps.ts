// What happens to an agent's context, in the form in which it is journalled; and how a context is rebuilt from that.
import { type Context, type Cut, createContext, withCut, withExchange, withSummary } from './context.ts';
import { callsOf, type Reply, type ToolResult, textOf } from './conversation.ts';
import type { Ending } from './ending.ts';

/** A file's path, and the version of it that the agent has seen. */
export type SeenFile = [path: string, version: string];

/** `call` is a position among the calls of the last reply, since some servers repeat ids. */
export interface CallResult {
  call: number;
  text: string;
  isError: boolean;
  seen?: SeenFile;
}

/** The steps that the actor takes. */
export type ActorStep =
  /** The last reply and its results, if any, join the context with these notes. */
  | { type: 'exchange'; notes: string[] }
  | ({ type: 'cut' } & Cut)
  | { type: 'compacted'; summary: string; upTo: number };

export type Step =
  | ActorStep
  /** `isRedacted` means that a key in it was replaced when it was written down. */
  | { type: 'reply'; reply: Reply; isWrapUp?: boolean; isRedacted?: boolean }
  /** Written before a call can change anything. */
  | { type: 'effect'; call: number }
  /** Such a call has ended like this, and its hooks have yet to see it. */
  | ({ type: 'ran' } & CallResult)
  | ({ type: 'result' } & CallResult)
  /** Its last reply is unanswered again, and these of its calls have no result. */
  | { type: 'rewound'; calls: number[] }
  | { type: 'ended'; ending: Ending }
  | { type: 'message'; text: string }
  /** It had ended, and the last message starts it again. */
  | { type: 'continued' };

/** A reply that has not been answered yet. */
export interface Pending {
  reply: Reply;
  isWrapUp: boolean;
  isRedacted: boolean;
  results: Map<number, ToolResult>;
  /** The calls that may have changed something, and how each ended if that is known. */
  begun: Map<number, CallResult | undefined>;
  /** What has become of the agent since the reply. */
  since?: 'ended' | 'continued';
}

export interface Recollection {
  context: Context;
  pending: Pending | undefined;
  seenFiles: Map<string, string>;
  lastMessage?: string;
  /** It last ended because its request did not fit. */
  hasOverflowed?: boolean;
  /** Where it stood before anything followed its last reply. */
  beforeExchange?: Pick<Recollection, 'context' | 'pending'>;
}

const BEFORE_FORK = 'I am handing a part of this to a fork of myself.';

/** `origin` is where a fork's parent stood. */
export function recollect(
  task: string,
  preambleCharacters: number,
  steps: Step[],
  origin?: Recollection,
): Recollection {
  const state: Recollection = {
    context: origin ? forkOf(origin, task) : createContext(task, preambleCharacters),
    pending: undefined,
    seenFiles: new Map(origin?.seenFiles),
  };
  for (const step of steps) take(state, step);
  return state;
}

/** It starts with the parent's last request, byte for byte. The calls are left out, or each of 100 forks would get all 100. */
function forkOf({ context, pending }: Recollection, task: string): Context {
  const { parts, tokens } = (pending as Pending).reply;
  const text = textOf(parts).trim() || BEFORE_FORK;
  const reply: Reply = { parts: [{ type: 'text', text }], stop: 'finished', tokens: { ...tokens, outputTokens: 0 } };
  return { ...withExchange(context, reply, [], [task]), task, followUp: undefined, head: 1, notes: [] };
}

function take(state: Recollection, step: Step): void {
  const { context, pending } = state;
  switch (step.type) {
    case 'reply': {
      const { reply, isWrapUp = false, isRedacted = false } = step;
      state.pending = { reply, isWrapUp, isRedacted, results: new Map(), begun: new Map() };
      state.beforeExchange = undefined;
      break;
    }
    case 'effect':
      pending?.begun.set(step.call, undefined);
      break;
    case 'ran':
      pending?.begun.set(step.call, step);
      break;
    case 'rewound':
      Object.assign(state, state.beforeExchange, { beforeExchange: undefined });
      for (const call of step.calls) state.pending?.results.delete(call);
      break;
    case 'result': {
      const callId = callsOf(pending?.reply.parts ?? [])[step.call]?.id ?? '';
      pending?.results.set(step.call, { callId, text: step.text, isError: step.isError });
      if (step.seen) state.seenFiles.set(...step.seen);
      break;
    }
    case 'exchange': {
      const results = [...(pending?.results ?? [])].sort(([a], [b]) => a - b).map(([, result]) => result);
      state.beforeExchange ??= { context, pending };
      state.context = withExchange(context, pending?.reply, results, step.notes);
      state.pending = undefined;
      break;
    }
    case 'cut':
      state.context = withCut(context, step);
      break;
    case 'compacted':
      state.context = withSummary(context, step.summary, step.upTo);
      break;
    case 'ended':
      state.hasOverflowed = step.ending.status === 'failed' && step.ending.reason === 'context';
      if (pending) pending.since ??= 'ended';
      // Such a reply would only fail the agent again, so it is asked for anew.
      if (step.ending.status === 'failed' && ['refusal', 'context'].includes(step.ending.reason))
        state.pending = undefined;
      state.context = { ...context, streak: step.ending.status === 'failed' ? undefined : context.streak };
      break;
    case 'message':
      state.lastMessage = step.text;
      break;
    case 'continued':
      // Messages that did not fit would fail every turn from now on.
      if (state.hasOverflowed) Object.assign(state, state.beforeExchange, { beforeExchange: undefined });
      state.context = { ...state.context, followUp: state.lastMessage };
      if (state.pending) state.pending.since = 'continued';
      break;
  }
}
