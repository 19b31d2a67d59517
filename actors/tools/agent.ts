import * as z from 'zod/mini';
import { resultOf } from '../handover.ts';
import { tool } from '../tool.ts';

export const DEFAULT_AGENT_TYPE = 'general-purpose';

export const agent = tool({
  name: 'Agent',
  description:
    'Hand a task to a subagent and get its report. It sees only your `prompt`, so give it every path and fact that ' +
    'it needs, and say what to report. `description` is a label of a few words. To work in parallel, make many ' +
    `calls in one reply; any that cannot start yet wait their turn. \`subagent_type\` is ${DEFAULT_AGENT_TYPE} by default. ` +
    'Leave out `model` unless the task needs another: fast, balanced or strong. `isolation` gives it its own copy of the last commit to change. ' +
    '`run_in_background` returns its id at once, and its report comes by itself. `fork` starts it from all that you have seen. ' +
    '`output_schema` is a JSON Schema for its report.',
  input: z.object({
    prompt: z.string(),
    description: z.optional(z.string()),
    subagent_type: z.optional(z.string()),
    model: z.optional(z.string()),
    isolation: z.optional(z.enum(['worktree'])),
    run_in_background: z.optional(z.boolean()),
    fork: z.optional(z.boolean()),
    output_schema: z.optional(z.looseObject({})),
  }),
  access: 'none',
  order: () => 'detached',
  run(input, context): Promise<string> {
    if (!input.prompt.trim()) throw new Error('prompt is empty. Say what the subagent should do.');
    const request = context.host.ask('delegate', {
      type: input.subagent_type || DEFAULT_AGENT_TYPE,
      description: input.description ?? '',
      task: input.prompt,
      model: input.model,
      isolation: input.isolation,
      inBackground: input.run_in_background,
      isFork: input.fork,
      outputSchema: input.output_schema,
    });
    return resultOf(request, context);
  },
});
