import * as z from 'zod/mini';
import { tool } from '../tool.ts';

export const DEFAULT_AGENT_TYPE = 'general-purpose';

export const agent = tool({
  name: 'Agent',
  description:
    'Hand a task to a subagent and get its report. It sees only your `prompt`, so give it every path and fact that ' +
    'it needs, and say what to report. `description` is a label of a few words. To work in parallel, make many ' +
    `calls in one reply; any that cannot start yet wait their turn. \`subagent_type\` is ${DEFAULT_AGENT_TYPE} by default. ` +
    'Leave out `model` unless the task needs another: fast, balanced or strong. `isolation` gives it its own copy of the last commit to change.',
  input: z.object({
    prompt: z.string(),
    description: z.optional(z.string()),
    subagent_type: z.optional(z.string()),
    model: z.optional(z.string()),
    isolation: z.optional(z.enum(['worktree'])),
  }),
  access: 'none',
  order: () => 'detached',
  run({ prompt, description = '', subagent_type, model, isolation }, { host, activity }): Promise<string> {
    if (!prompt.trim()) throw new Error('prompt is empty. Say what the subagent should do.');
    const report = host.ask('delegate', {
      type: subagent_type || DEFAULT_AGENT_TYPE,
      description,
      task: prompt,
      model,
      isolation,
    });
    return activity.wait('waitingForChildren', report);
  },
});
