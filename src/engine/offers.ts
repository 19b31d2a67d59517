// What an agent can pick by name: other agents, and skills.
import { didYouMean } from '../../machines/text.ts';
import { isUsable, type Scope, scopesOf, verdictOnName } from '../../machines/tool-filters.ts';
import { BUILT_IN_ALIASES } from '../definitions/built-in.ts';
import { callableName } from '../definitions/define.ts';
import type { AgentDefinition } from '../definitions/definition.ts';
import { parseRules } from '../definitions/rules.ts';
import type { Skill } from '../definitions/skills.ts';
import type { Workspace } from '../definitions/workspace.ts';
import { type Choice, listChoices, searchChoices } from './roster.ts';

const ROOM_FOR_AGENTS = 7000;
const ROOM_FOR_SKILLS = 4000;

export function agentsOnOffer({ agents }: Workspace, scopes: Scope[] = []): AgentDefinition[] {
  const offered = agents.filter(
    (agent) => !agent.shadowed && agent.enabled !== false && agent.subagent !== false && isAllowed(agent, scopes),
  );
  // However many there are, the built-in ones stay in the list.
  return offered.sort((a, b) => Number(b.source === 'built-in') - Number(a.source === 'built-in'));
}

/** The agents that the rules in settings let a model start without asking. */
export function agentsFreeToStart(workspace: Workspace): AgentDefinition[] {
  const { disallowedTools = [], permissions: { deny = [], ask = [] } = {} } = workspace.settings;
  const { limits } = parseRules({ disallowedTools: [...disallowedTools, ...deny, ...ask] }, [], workspace.site.cwd);
  const scopes = scopesOf(limits, 'Agent');
  return isUsable(scopes) ? agentsOnOffer(workspace, scopes) : [];
}

export function skillsOnOffer({ skills }: Workspace, scopes: Scope[] = []): Skill[] {
  return [...skills.values()].filter(({ name, isOffered }) => isOffered && verdictOnName(scopes, [name]) !== 'deny');
}

export function describeAgents(agents: AgentDefinition[]): string {
  const { text, isComplete } = listChoices(agents.map(asChoice), ROOM_FOR_AGENTS);
  return isComplete
    ? text
    : `${text}\nTo see what they do, set subagent_type to "?" and some keywords. That starts nothing.`;
}

export function describeSkills(skills: Skill[]): string {
  return listChoices(skills, ROOM_FOR_SKILLS).text;
}

/** Throws what the model should hear when it may not have that type. */
export function pickAgent(workspace: Workspace, scopes: Scope[] | undefined, type: string): AgentDefinition {
  const agent = type.startsWith('?') ? undefined : workspace.lookUp(type);
  if (agent && agent.enabled !== false && agent.subagent !== false && isAllowed(agent, scopes ?? [])) return agent;
  const choices = agentsOnOffer(workspace, scopes).map(asChoice);
  const names = choices.map(({ name }) => name);
  const fault = agent
    ? `The agent "${type}" is not available to you.`
    : `Unknown agent "${type}".${didYouMean(type, names)}`;
  throw new Error(
    `${type.startsWith('?') ? 'Nothing was started.' : fault} Set subagent_type to one such as:\n${searchChoices(choices, type)}`,
  );
}

export function pickSkill(workspace: Workspace, scopes: Scope[] | undefined, name: string): Skill {
  const skills = skillsOnOffer(workspace, scopes);
  const skill = skills.find((each) => each.name.toLowerCase() === name.toLowerCase().replace(/^\//, ''));
  if (skill) return skill;
  throw new Error(
    `The skill "${name}" is not available to you. Those nearest to it are:\n${searchChoices(skills, name)}`,
  );
}

function isAllowed({ name, label = name }: AgentDefinition, scopes: Scope[]): boolean {
  if (scopes.length === 0) return true;
  const aliases = [...BUILT_IN_ALIASES].filter(([, target]) => target === name.toLowerCase()).map(([alias]) => alias);
  return verdictOnName(scopes, [name, label, callableName(label), ...aliases]) !== 'deny';
}

function asChoice({ name, description, whenToUse }: AgentDefinition): Choice {
  return { name, description: whenToUse ? `${description} When to use: ${whenToUse}` : description };
}
