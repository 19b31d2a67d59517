import * as z from 'zod/mini';
import { tool } from '../tool.ts';

export const skill = tool({
  name: 'Skill',
  description: 'Load the instructions of a skill, and then follow them. Do so first whenever a task matches one.',
  input: z.object({ skill: z.string(), args: z.optional(z.string()) }),
  access: 'none',
  run: ({ skill: name, args = '' }, { host }) => host.ask('skill', { name, args }),
});
