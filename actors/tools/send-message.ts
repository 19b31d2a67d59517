import * as z from 'zod/mini';
import { resultOf } from '../handover.ts';
import { tool } from '../tool.ts';

export const sendMessage = tool({
  name: 'SendMessage',
  description:
    'Send a message to an agent, by its id. One that is running reads it before its next turn. ' +
    'A subagent of yours that has ended goes on, with all that it knew, and reports again.',
  input: z.object({ to: z.string(), message: z.string() }),
  access: 'none',
  order: () => 'detached',
  run: ({ to, message: text }, context) => resultOf(context.host.ask('message', { to, text }), context),
});
