import { assertEvent, assign, setup } from 'xstate';
import { type Context, createContext, unsentMessages, withExchange } from './context.ts';
import { callsOf, type Reply, type ToolResult } from './conversation.ts';
import type { Ending } from './ending.ts';
import type { AgentMessage, AgentSpec, SupervisorMessage, Wait } from './protocol.ts';
import { isWrapUp, WRAP_UP_NOTE } from './turns.ts';
import { correctionFor, endingAfter } from './verdict.ts';

export type AgentEvent =
  | Exclude<SupervisorMessage, { type: 'service-result' | 'service-error' }>
  | { type: 'calls-need-approval' | 'calls-need-children' | 'calls-resumed' }
  | { type: 'calls-finished'; reply: Reply; results: ToolResult[] };

/** All that the chart can do to the world. */
export interface AgentEffects {
  send(message: AgentMessage): void;
  /** Answered by `calls-finished`, also after an abort. */
  runCalls(reply: Reply): void;
  abortCalls(): void;
}

interface AgentData {
  spec: AgentSpec;
  effects: AgentEffects;
  context: Context;
  turn: number;
  /** How many replies in a row were no use. */
  corrections: number;
  /** For the model, with its next turn. */
  notices: string[];
  ending?: Ending;
}

// Shared, where a parent state would do, because each level of nesting slows every transition.
const duringCalls = {
  'calls-need-approval': 'waitingForApproval',
  'calls-need-children': 'waitingForChildren',
  'calls-resumed': 'acting',
  'calls-finished': { target: 'thinking', actions: ['addResults', 'requestTurn'] },
  stop: { target: 'stopping', actions: 'acceptStop' },
} as const;

/**
 * An agent's whole life. The chart gets one event per model response, never one per token.
 * It has no timers, because a stuck thread cannot time itself out.
 */
export const agentMachine = setup({
  types: {} as { input: Pick<AgentData, 'spec' | 'effects'>; context: AgentData; events: AgentEvent },
  actions: {
    requestTurn: ({ context: { effects, context } }) =>
      effects.send({ type: 'turn-request', messages: unsentMessages(context), inputTokens: context.tokens }),
    lendSlot: ({ context }, state: Wait) => context.effects.send({ type: 'waiting', state }),
    addResults: assign(({ context, event }) => {
      assertEvent(event, 'calls-finished');
      return nextTurn(context, event.reply, event.results);
    }),
    acceptStop: assign(({ event }) => {
      assertEvent(event, 'stop');
      return { ending: event.ending };
    }),
    endAs: assign((_, ending: Ending | undefined) => ({ ending })),
  },
}).createMachine({
  id: 'agent',
  context: ({ input }) => ({
    ...input,
    context: createContext(input.spec.task, input.spec.preambleTokens),
    turn: 1,
    corrections: 0,
    notices: [],
  }),
  entry: 'requestTurn',
  initial: 'thinking',
  on: {
    stop: { target: '.done', actions: 'acceptStop' },
    notice: { actions: assign(({ context, event }) => ({ notices: [...context.notices, event.text] })) },
  },
  states: {
    // Most turns are granted at once. Hearing only of those that are not saves a round trip on every turn.
    waitingForTurn: { on: { 'turn-granted': 'thinking' } },
    thinking: {
      on: {
        'turn-deferred': 'waitingForTurn',
        'model-replied': [
          {
            guard: ({ event }) => event.objection !== undefined,
            actions: [
              assign(({ context, event }) => ({
                ...nextTurn(context, event.reply, [], event.objection),
                corrections: 0,
              })),
              'requestTurn',
            ],
          },
          {
            guard: ({ context, event }) => endingAfter(event.reply, context) !== undefined,
            target: 'done',
            actions: { type: 'endAs', params: ({ context, event }) => endingAfter(event.reply, context) },
          },
          {
            guard: ({ event }) => callsOf(event.reply.parts).length > 0,
            target: 'acting',
            actions: ({ context, event }) => context.effects.runCalls(event.reply),
          },
          {
            actions: [
              assign(({ context, event: { reply } }) => nextTurn(context, reply, [], correctionFor(reply, context))),
              'requestTurn',
            ],
          },
        ],
        'model-failed': {
          target: 'done',
          actions: { type: 'endAs', params: ({ event }) => ({ status: 'failed', ...event.failure }) },
        },
      },
    },
    acting: { on: duringCalls },
    waitingForApproval: { entry: { type: 'lendSlot', params: 'waitingForApproval' }, on: duringCalls },
    waitingForChildren: { entry: { type: 'lendSlot', params: 'waitingForChildren' }, on: duringCalls },
    // Tools get to clean up before the thread goes to another agent.
    stopping: { entry: ({ context }) => context.effects.abortCalls(), on: { 'calls-finished': 'done' } },
    done: { type: 'final' },
  },
});

function nextTurn(data: AgentData, reply: Reply, results: ToolResult[], correction?: string): Partial<AgentData> {
  const turn = data.turn + 1;
  const note = isWrapUp(turn, data.spec.maxTurns)
    ? WRAP_UP_NOTE
    : [...data.notices, correction ?? ''].join('\n').trim();
  return {
    turn,
    notices: [],
    context: withExchange(data.context, reply, results, note),
    corrections: correction ? data.corrections + 1 : 0,
  };
}
