import * as z from 'zod/mini';
import { tool } from '../tool.ts';

const MAX_QUESTIONS = 4;
const MAX_OPTIONS = 8;

const text = z.string().check(z.minLength(1), z.maxLength(2000));
const option = z.object({ label: text, description: z._default(z.string().check(z.maxLength(2000)), '') });
const question = z.object({ question: text, options: z._default(z.array(option).check(z.maxLength(MAX_OPTIONS)), []) });

export const askUserQuestion = tool({
  name: 'AskUserQuestion',
  description:
    'Ask the user, when a choice is theirs to make and you cannot go on without it. Offer the likely answers as ' +
    '`options`. The user can also write another, so add no option for that.',
  input: z.object({ questions: z.array(question).check(z.minLength(1), z.maxLength(MAX_QUESTIONS)) }),
  access: 'none',
  order: () => 'detached',
  run: ({ questions }, { host, activity }) => activity.wait('waitingForApproval', host.ask('question', questions)),
});
