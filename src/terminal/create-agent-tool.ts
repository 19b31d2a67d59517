import * as z from 'zod/mini';
import { announce } from '../cli/agents-command.ts';
import { type CustomTool, defineTool, openAgents, type WorkspaceOptions } from '../index.ts';

/** Lets the user ask for a new subagent in plain words. It needs approval, and has no field that grants power. */
export function createAgentTool(options: WorkspaceOptions): CustomTool {
  return defineTool({
    name: 'CreateAgent',
    description:
      'Save a new type of subagent for later use, only when the user asks for one. `name` is lower-case words with ' +
      'hyphens. `description` tells a model when to use it. `tools` is the fewest that it needs, such as Read, Glob, ' +
      'Grep, Edit, Write and Bash. `prompt` is its system prompt. `scope` is project, unless the user wants it everywhere.',
    input: z.object({
      name: z.string(),
      description: z.string(),
      tools: z.array(z.string()),
      prompt: z.string(),
      scope: z.optional(z.enum(['project', 'user'])),
    }),
    run({ name, scope = 'project', ...fields }): string {
      const lines: string[] = [];
      const add = (line: string): void => void lines.unshift(line);
      announce(openAgents(options).create(name, fields, scope), { options, print: add, warn: add });
      return lines.join('\n');
    },
  });
}
