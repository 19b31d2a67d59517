// The agents of a review, and all about them that can change an answer.
import { hash } from 'node:crypto';
import { type AgentStore, PROVIDERS, type Settings, TroupeError } from '../index.ts';
import type { Environment } from './repository.ts';
import { GROUND_RULES } from './tasks.ts';

export interface Member {
  name: string;
  /** A digest of its definition, its model and server, and the settings and instructions that reach it. */
  identity: string;
  promptCharacters: number;
  /** It changes whenever its limit does. */
  turnLimit: string;
  /** Its definition asks for a model of its own. */
  hasOwnModel: boolean;
}

export const BUILT_IN_REVIEWERS = ['review-correctness', 'review-security', 'review-performance', 'review-tests'];
export const REFUTER = 'review-refuter';

export function reviewersOf(agents: AgentStore, names: string[], env: Environment): Member[] {
  if (names.length === 0)
    throw new TroupeError('INVALID_OPTION', `Name a reviewer: ${BUILT_IN_REVIEWERS.join(', ')}, or an agent of yours.`);
  const members = names.map((name) => memberOf(agents, name, env));
  return [...new Map(members.map((member) => [member.name, member])).values()];
}

export function memberOf(agents: AgentStore, wanted: string, env: Environment): Member {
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
  const servers = serversOf([model, fields.model, modelAliases], agents.settings, env);
  const surroundings = [model, modelAliases, servers, disallowedTools, permissions, hooks, mcpServers];
  return {
    name,
    identity: hash(
      'sha256',
      JSON.stringify([system, { ...fields, maxTurns: 0, maxTokens: 0, timeoutMins: 0 }, surroundings]),
    ),
    promptCharacters: system.join('').length,
    turnLimit: JSON.stringify(agents.settings.maxTurns ?? fields.maxTurns ?? null),
    hasOwnModel: ownModel !== null && ownModel !== 'inherit',
  };
}

/** Two servers can know different models by one name. */
function serversOf(models: unknown[], { providers }: Settings, env: Environment): unknown[] {
  const named = JSON.stringify(models);
  return Object.entries({ ...PROVIDERS, ...providers })
    .filter(([name]) => named.includes(`"${name}/`) || named.includes(`"${name}:`))
    .map(([name, provider]) =>
      'reply' in provider ? name : env[provider.baseUrlVariable ?? '']?.trim() || provider.baseUrl,
    );
}
