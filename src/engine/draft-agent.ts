import { isJsonObject } from '../../machines/conversation.ts';
import { describeEnding } from '../../machines/ending.ts';
import { callableName } from '../definitions/define.ts';
import type { AgentFields } from '../definitions/definition.ts';
import { TroupeError } from '../errors.ts';
import { parseJson } from '../json.ts';
import type { EngineOptions } from '../options.ts';
import { createEngine } from './engine.ts';

const AUTHOR = {
  description: 'Writes the definition of an agent.',
  tools: [],
  maxTurns: 1,
  prompt: `You write the definition of an AI subagent from a wish. Answer with one JSON object and nothing else:
{"name": "…", "description": "…", "tools": ["…"], "prompt": "…"}
- name: two or three lower-case words with hyphens.
- description: one or two sentences that tell another model when to hand work to this agent.
- tools: the fewest that the job needs, of Read, Glob, Grep, Edit, Write and Bash.
- prompt: its system prompt, addressed to it: its one job, how to go about it, and what its report must hold.`,
};

/** Has a model write a definition. Only a name, a description, tools and a prompt are taken from it: nothing that grants power. */
export async function draftAgent(
  wish: string,
  options: EngineOptions,
  signal?: AbortSignal,
): Promise<{ name: string; fields: AgentFields }> {
  const engine = await createEngine({ ...options, agents: { 'agent-author': AUTHOR } });
  try {
    const result = await engine.run(`Write an agent for this: ${wish}`, { agent: 'agent-author', signal }).result;
    if (result.simulated) throw new TroupeError('UNKNOWN_MODEL', 'sim cannot write an agent. Pass a real model.');
    if (result.status !== 'completed') throw new Error(`The model wrote no agent: it ${describeEnding(result)}`);
    const draft = parseJson(/\{[\s\S]*\}/.exec(result.text)?.[0] ?? '');
    const { name, description, prompt, tools } = isJsonObject(draft) ? draft : {};
    if (
      typeof name !== 'string' ||
      typeof description !== 'string' ||
      typeof prompt !== 'string' ||
      !Array.isArray(tools)
    ) {
      throw new Error("The model's answer was no definition. Try again, or give the fields as flags.");
    }
    return { name: callableName(name), fields: { description, prompt, tools: tools.map(String) } };
  } finally {
    await engine.close();
  }
}
