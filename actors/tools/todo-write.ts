import * as z from 'zod/mini';
import { tool } from '../tool.ts';

const MARKS = { pending: '[ ]', in_progress: '[>]', completed: '[x]' };

export const todoWrite = tool({
  name: 'TodoWrite',
  description: 'Keep a task list for work of several steps. Send the whole list each time, and update it as you go.',
  input: z.object({
    todos: z.array(z.object({ content: z.string(), status: z.enum(['pending', 'in_progress', 'completed']) })),
  }),
  access: 'none',
  run: ({ todos }) =>
    todos.map(({ content, status }) => `${MARKS[status]} ${content}`).join('\n') || 'The list is empty.',
});
