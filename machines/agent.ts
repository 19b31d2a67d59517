import { assertEvent, assign, setup } from 'xstate';
import { needsSummary } from './compaction.ts';
import { callsOf, type Reply, type ToolResult } from './conversation.ts';
import type { Ending } from './ending.ts';
import {
  addExchange,
  addSummary,
  afterFailure,
  cutToFit,
  type Exchange,
  isSummary,
  mailWait,
  NO_EXCHANGE,
  type Progress,
  progressAtStart,
  requestSummary,
  requestTurn,
} from './progress.ts';
import type { SupervisorMessage, Wait } from './protocol.ts';
import { correctionFor, endingAfter } from './verdict.ts';

export type AgentEvent =
  | Exclude<SupervisorMessage, { type: 'service-result' | 'service-error' }>
  | { type: 'calls-need-approval' | 'calls-need-children' | 'calls-resumed' }
  | { type: 'calls-finished'; reply: Reply; results: ToolResult[] };

const NO_SUMMARY: Ending = {
  status: 'failed',
  reason: 'context',
  error: 'Its context was full, and the model twice gave no whole summary of it.',
};

// These are shared, where a state of their own would do, because each state that a turn passes through slows it.
const answering = [
  { guard: 'needsMail', target: 'waitingForMail', actions: 'holdExchange' },
  { target: 'fitting', actions: 'addExchange' },
] as const;

const duringCalls = {
  'calls-need-approval': 'waitingForApproval',
  'calls-need-children': 'waitingForChildren',
  'calls-resumed': 'acting',
  'calls-finished': answering,
  stop: { target: 'stopping', actions: 'acceptStop' },
} as const;

/**
 * An agent's whole life. The chart gets one event per model response, never one per token.
 * It has no timers, because a stuck thread cannot time itself out.
 */
export const agentMachine = setup({
  types: {} as { input: Pick<Progress, 'spec' | 'effects'>; context: Progress; events: AgentEvent },
  guards: {
    needsMail: ({ context, event }) => mailWait(context, exchangeAfter(event, context)) !== undefined,
  },
  actions: {
    lendSlot: ({ context }, state: Wait) => context.effects.send({ type: 'waiting', state }),
    holdExchange: assign({ exchange: ({ context, event }) => exchangeAfter(event, context) }),
    addExchange: assign(({ context, event }) => addExchange(context, exchangeAfter(event, context), [])),
    takeFailure: assign(({ context, event }) => {
      assertEvent(event, 'model-failed');
      return afterFailure(context, event);
    }),
    askForSummary: assign(({ context }, unusable: Reply | undefined) => requestSummary(context, unusable)),
    acceptStop: assign(({ event }) => {
      assertEvent(event, 'stop');
      return { ending: event.ending };
    }),
    endAs: assign((_, ending: Ending | undefined) => ({ ending })),
  },
}).createMachine({
  id: 'agent',
  context: ({ input }) => progressAtStart(input),
  initial: 'starting',
  on: {
    stop: { target: '.done', actions: 'acceptStop' },
    'mail-waiting': { actions: assign({ hasMail: true }) },
  },
  states: {
    starting: {
      always: [{ guard: ({ context }) => context.spec.past?.awaitsReply === true, target: 'thinking' }, ...answering],
    },
    waitingForMail: {
      entry: ({ context }) =>
        context.effects.send({ type: 'collect-mail', wait: mailWait(context, context.exchange) ?? 'none' }),
      on: {
        mail: {
          target: 'fitting',
          actions: assign(({ context, event }) => ({
            ...addExchange(context, context.exchange, event.letters),
            hasMail: false,
          })),
        },
      },
    },
    fitting: {
      entry: assign({ context: ({ context }) => cutToFit(context) }),
      always: [
        { guard: ({ context }) => context.ending !== undefined, target: 'done' },
        { guard: ({ context }) => needsSummary(context.context, context.window), target: 'compacting' },
        { target: 'thinking', actions: ({ context }) => requestTurn(context) },
      ],
    },
    compacting: {
      entry: { type: 'askForSummary', params: undefined },
      on: {
        'model-replied': [
          {
            guard: ({ context, event }) => isSummary(context, event.reply),
            target: 'fitting',
            actions: assign(({ context, event }) => addSummary(context, event.reply)),
          },
          {
            guard: ({ context }) => !context.asked?.toolsOff,
            actions: { type: 'askForSummary', params: ({ event }) => event.reply },
          },
          { target: 'done', actions: { type: 'endAs', params: NO_SUMMARY } },
        ],
        'model-failed': { target: 'fitting', actions: 'takeFailure' },
      },
    },
    // Most turns are granted at once. Hearing only of those that are not saves a round trip on every turn.
    waitingForTurn: { on: { 'turn-granted': 'thinking' } },
    thinking: {
      on: {
        'turn-deferred': 'waitingForTurn',
        'model-replied': [
          {
            guard: ({ context, event }) => !event.objection && endingAfter(event.reply, context) !== undefined,
            target: 'done',
            actions: { type: 'endAs', params: ({ context, event }) => endingAfter(event.reply, context) },
          },
          {
            guard: ({ event }) => callsOf(event.reply.parts).length > 0,
            target: 'acting',
            actions: ({ context, event }) => context.effects.runCalls(event.reply, event.settled),
          },
          ...answering,
        ],
        'model-failed': { target: 'fitting', actions: 'takeFailure' },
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

/** A reply's results; or, for a reply that is neither a call nor a final answer, what the model is told. */
function exchangeAfter(event: AgentEvent, progress: Progress): Exchange {
  if (event.type === 'calls-finished') return event;
  if (event.type !== 'model-replied') return NO_EXCHANGE;
  const { reply, objection } = event;
  return { reply, results: [], ...(objection ?? { note: correctionFor(reply, progress), isCorrection: true }) };
}
