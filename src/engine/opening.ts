import { MAIN_AGENT } from '../definitions/built-in.ts';
import type { AgentDefinition } from '../definitions/definition.ts';
import type { Workspace } from '../definitions/workspace.ts';
import { TroupeError } from '../errors.ts';

export interface Opening {
  definition: AgentDefinition;
  task: string;
}

/** Who a run's root is, and what it is told: the agent that the task calls by name, else the chosen one, else the usual one. */
export function openingOf(given: string, chosen: string | undefined, workspace: Workspace): Opening {
  const [mention = '', name] = /^\s*[@/](\S+)\s*/.exec(given) ?? [];
  const called = workspace.agents.find((agent) => agent.name === name && !agent.shadowed);
  const definition = called ?? (chosen === undefined ? MAIN_AGENT : workspace.require(chosen));
  checkEnabled(definition);
  if (!called && definition.mainAgent === false) {
    throw new TroupeError(
      'INVALID_AGENT',
      `"${definition.name}" cannot be the main agent. Start the task with @${definition.name} to call it.`,
    );
  }
  const task = called
    ? given.slice(mention.length)
    : [definition.initialPrompt, given].filter((part) => part?.trim()).join('\n\n');
  if (!task.trim()) throw new TroupeError('INVALID_TASK', 'The task is empty. Say what to do.');
  return { definition, task };
}

export function checkEnabled(definition: AgentDefinition): AgentDefinition {
  if (definition.enabled !== false) return definition;
  const fix = definition.heldBack.includes('remote') ? 'troupe trust' : `troupe agents enable ${definition.name}`;
  throw new TroupeError('INVALID_AGENT', `The agent "${definition.name}" is disabled. Run: ${fix}`);
}
