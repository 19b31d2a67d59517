import * as z from 'zod/mini';
import { resultOf } from '../handover.ts';
import { tool } from '../tool.ts';

export const agentOutput = tool({
  name: 'AgentOutput',
  description:
    'For a background subagent of yours: `wait` for its report, get its `status`, or `kill` it and get what it has. ' +
    'Never poll: a report comes by itself.',
  input: z.object({ agent_id: z.string(), action: z.optional(z.enum(['wait', 'status', 'kill'])) }),
  access: 'none',
  order: () => 'detached',
  run: ({ agent_id: id, action = 'wait' }, context) => resultOf(context.host.ask('manage', { id, action }), context),
});
