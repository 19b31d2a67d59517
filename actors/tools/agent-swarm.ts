import * as z from 'zod/mini';
import { tool } from '../tool.ts';
import { DEFAULT_AGENT_TYPE } from './agent.ts';

export const agentSwarm = tool({
  name: 'AgentSwarm',
  description:
    'Give the same task to one subagent for each of `items`, or for each file that `glob` matches, and get all their ' +
    'reports. `{item}` in `prompt` stands for the item. Prefer it to many Agent calls.',
  input: z.object({
    prompt: z.string(),
    items: z.optional(z.array(z.string())),
    glob: z.optional(z.string()),
    subagent_type: z.optional(z.string()),
  }),
  access: 'none',
  order: () => 'detached',
  run({ prompt, items, glob, subagent_type }, { host, activity }): Promise<string> {
    if (Boolean(items?.length) === Boolean(glob)) throw new Error('Give either items or glob.');
    const type = subagent_type || DEFAULT_AGENT_TYPE;
    return activity.wait('waitingForChildren', host.ask('swarm', { prompt, items, glob: glob || undefined, type }));
  },
});
