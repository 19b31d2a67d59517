import { assign, emit, setup } from 'xstate';
import { type Context, createContext, unsentMessages, withInput, withReply } from './context.ts';
import type { ToolCall, ToolResult } from './conversation.ts';
import type { Ending } from './ending.ts';
import type { AgentMessage, AgentSpec, SupervisorMessage, Wait } from './protocol.ts';
import { judgeReply, type Verdict } from './verdict.ts';

export type AgentEvent =
  | Exclude<SupervisorMessage, { type: 'service-result' | 'service-error' }>
  | { type: 'calls-waiting'; state: Wait }
  | { type: 'calls-resumed' }
  | { type: 'calls-finished'; results: ToolResult[] };

export type AgentEffect =
  { type: 'send'; message: AgentMessage } | { type: 'run-calls'; calls: ToolCall[] } | { type: 'abort-calls' };

interface AgentData {
  tools: string[];
  contextWindow: number;
  context: Context;
  wrapUp: boolean;
  askedAgain: number;
  /** The latest decision on what to do next. */
  verdict: Verdict | undefined;
}

const WRAP_UP_NOTE =
  'This is your last turn, and tools are off. Summarise what you found and did, and say what is still undone.';

const OVERFLOW: Ending = {
  status: 'failed',
  reason: 'context',
  error: 'The next request would not fit the context window that was set. Split the task, or raise --context-window.',
};

/**
 * An agent's whole life. The chart only emits effects, and has no timers: a stuck thread cannot time itself out.
 * It gets one event per model response, never one per token.
 */
export const agentMachine = setup({
  types: {} as { input: AgentSpec; context: AgentData; events: AgentEvent; emitted: AgentEffect; output: Ending },
  actions: {
    send: emit((_, message: AgentMessage) => ({ type: 'send' as const, message })),
    end: assign((_, ending: Ending) => ({ verdict: { next: 'end' as const, ending } })),
  },
  guards: {
    mustAct: ({ context }) => context.verdict?.next === 'act',
    mustEnd: ({ context }) => context.verdict?.next === 'end',
    overflows: ({ context }) => context.context.tokens > context.contextWindow,
  },
}).createMachine({
  id: 'agent',
  context: ({ input }) => ({
    tools: input.tools,
    contextWindow: input.contextWindow ?? Infinity,
    context: createContext(input.task, input.preambleTokens),
    wrapUp: false,
    askedAgain: 0,
    verdict: undefined,
  }),
  initial: 'deciding',
  on: { stop: { target: '.done', actions: { type: 'end', params: ({ event }) => event.ending } } },
  states: {
    waitingForTurn: {
      entry: { type: 'send', params: ({ context }) => ({ type: 'turn-request', inputTokens: context.context.tokens }) },
      on: {
        'turn-granted': {
          target: 'thinking',
          actions: assign(({ context: { context }, event: { wrapUp } }) => ({
            wrapUp,
            context: wrapUp ? withInput(context, [], WRAP_UP_NOTE) : context,
          })),
        },
      },
    },
    thinking: {
      entry: {
        type: 'send',
        params: ({ context }) => ({ type: 'model-request', messages: unsentMessages(context.context) }),
      },
      on: {
        'model-replied': {
          target: 'deciding',
          actions: assign(({ context: data, event: { reply } }) => {
            const verdict = judgeReply(reply, { ...data, history: data.context.messages });
            const context = withReply(data.context, reply);
            return verdict.next === 'ask-again'
              ? { verdict, context: withInput(context, [], verdict.note), askedAgain: data.askedAgain + 1 }
              : { verdict, context, askedAgain: 0 };
          }),
        },
        'model-failed': {
          target: 'done',
          actions: { type: 'end', params: ({ event }) => ({ status: 'failed', ...event.failure }) },
        },
      },
    },
    deciding: {
      always: [
        { guard: 'mustAct', target: 'usingTools' },
        { guard: 'mustEnd', target: 'done' },
        { guard: 'overflows', target: 'done', actions: { type: 'end', params: OVERFLOW } },
        { target: 'waitingForTurn' },
      ],
    },
    usingTools: {
      entry: emit(({ context: { verdict } }) => ({
        type: 'run-calls',
        calls: verdict?.next === 'act' ? verdict.calls : [],
      })),
      initial: 'acting',
      states: {
        acting: {},
        waitingForApproval: { entry: { type: 'send', params: { type: 'waiting', state: 'waitingForApproval' } } },
        waitingForChildren: { entry: { type: 'send', params: { type: 'waiting', state: 'waitingForChildren' } } },
      },
      on: {
        'calls-waiting': [
          { guard: ({ event }) => event.state === 'waitingForApproval', target: '.waitingForApproval' },
          { target: '.waitingForChildren' },
        ],
        'calls-resumed': '.acting',
        'calls-finished': {
          target: 'deciding',
          actions: assign(({ context, event }) => ({
            verdict: undefined,
            context: withInput(context.context, event.results),
          })),
        },
        stop: { target: 'stopping', actions: { type: 'end', params: ({ event }) => event.ending } },
      },
    },
    // Tools get to clean up before the thread is given to another agent.
    stopping: { entry: emit({ type: 'abort-calls' }), on: { 'calls-finished': 'done' } },
    done: { type: 'final' },
  },
  output: ({ context: { verdict } }) => {
    if (verdict?.next !== 'end') throw new Error('An agent reached its final state without an ending.');
    return verdict.ending;
  },
});
