// The agents of a review, and all about them that can change an answer.
import { hash } from 'node:crypto';
import { type AgentStore, TroupeError } from '../index.ts';
import { GROUND_RULES } from './tasks.ts';

export interface Member {
  name: string;
  /** A digest of its definition, its model, and the settings and instructions that reach it. */
  identity: string;
  promptCharacters: number;
  /** Its definition asks for a model of its own. */
  hasOwnModel: boolean;
}

export const BUILT_IN_REVIEWERS = ['review-correctness', 'review-security', 'review-performance', 'review-tests'];
export const REFUTER = 'review-refuter';

export function reviewersOf(agents: AgentStore, names: string[]): Member[] {
  if (names.length === 0)
    throw new TroupeError('INVALID_OPTION', `Name a reviewer: ${BUILT_IN_REVIEWERS.join(', ')}, or an agent of yours.`);
  const members = names.map((name) => memberOf(agents, name));
  return [...new Map(members.map((member) => [member.name, member])).values()];
}

export function memberOf(agents: AgentStore, wanted: string): Member {
  const { name, prompt, fields, model: ownModel } = agents.show(wanted);
  const {
    model,
    modelAliases,
    appendSystemPrompt = '',
    disallowedTools,
    permissions,
    hooks,
    mcpServers,
  } = agents.settings;
  const system = [prompt, ...agents.additionsTo(wanted), appendSystemPrompt, GROUND_RULES];
  // Caps and limits are not among these: they decide whether there is an answer, and a higher one must find the old answers.
  const surroundings = [model, modelAliases, disallowedTools, permissions, hooks, mcpServers];
  return {
    name,
    identity: hash(
      'sha256',
      JSON.stringify([system, { ...fields, maxTurns: 0, maxTokens: 0, timeoutMins: 0 }, surroundings]),
    ),
    promptCharacters: system.join('').length,
    hasOwnModel: ownModel !== null && ownModel !== 'inherit',
  };
}
