import { MAIN_AGENT } from '../definitions/built-in.ts';
import type { AgentDefinition } from '../definitions/definition.ts';
import type { Workspace } from '../definitions/workspace.ts';
import { TroupeError } from '../errors.ts';
import { MAX_TASK_CHARACTERS } from '../options.ts';

export interface Opening {
  definition: AgentDefinition;
  task: string;
}

/** Who a run's root is, and what it is told: the agent that the task calls by name, else the chosen one, else the usual one. */
export function openingOf(given: string, chosen: string | undefined, workspace: Workspace): Opening {
  checkTaskSize(given.length, 'The task');
  const { called, rest } = mentionIn(given, workspace);
  const definition = called ?? (chosen === undefined ? MAIN_AGENT : workspace.require(chosen));
  checkEnabled(definition);
  if (!called && definition.mainAgent === false) {
    throw new TroupeError(
      'INVALID_AGENT',
      `"${definition.name}" cannot be the main agent. Start the task with @${definition.name} to call it.`,
    );
  }
  const task = called ? rest : [definition.initialPrompt, given].filter((part) => part?.trim()).join('\n\n');
  if (!task.trim()) throw new TroupeError('INVALID_TASK', 'The task is empty. Say what to do.');
  return { definition, task };
}

/** A conversation keeps its root, so an agent that a message calls by name gets it through the root. */
export function relayed(message: string, workspace: Workspace): string {
  checkTaskSize(message.length, 'The message');
  const { called, rest } = mentionIn(message, workspace);
  if (!called) return message;
  if (!rest.trim()) throw new TroupeError('INVALID_TASK', `Say what ${called.name} is to do.`);
  return `Have the subagent "${checkEnabled(called).name}" do this, with what it needs to know from our conversation:\n\n${rest}`;
}

export function checkTaskSize(characters: number, subject: string): void {
  if (characters <= MAX_TASK_CHARACTERS) return;
  const fault = `${subject} has ${characters} characters, and the most is ${MAX_TASK_CHARACTERS}.`;
  throw new TroupeError('INVALID_TASK', `${fault} Put the text in files, and name them.`);
}

function mentionIn(text: string, { agents }: Workspace): { called: AgentDefinition | undefined; rest: string } {
  const [mention = '', name] = /^\s*[@/](\S+)\s*/.exec(text) ?? [];
  return { called: agents.find((agent) => agent.name === name && !agent.shadowed), rest: text.slice(mention.length) };
}

export function checkEnabled(definition: AgentDefinition): AgentDefinition {
  if (definition.enabled !== false) return definition;
  const fix = definition.heldBack.includes('remote') ? 'troupe trust' : `troupe agents enable ${definition.name}`;
  throw new TroupeError('INVALID_AGENT', `The agent "${definition.name}" is disabled. Run: ${fix}`);
}
