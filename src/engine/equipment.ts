import { pathJudge } from '../../actors/scopes.ts';
import type { ToolSchema } from '../../machines/conversation.ts';
import type { AgentSpec } from '../../machines/protocol.ts';
import { isUsable, pathBansOf, type Scope, scopesOf, type ToolFilter } from '../../machines/tool-filters.ts';
import { MAIN_AGENT } from '../definitions/built-in.ts';
import type { AgentDefinition } from '../definitions/definition.ts';
import { filtersOf } from '../definitions/listing.ts';
import { grantOf, parseRules, type Rules, underFolder } from '../definitions/rules.ts';
import { ASKS_USER } from '../definitions/tool-names.ts';
import type { Workspace } from '../definitions/workspace.ts';
import { agentsOnOffer, describeAgents, describeSkills, skillsOnOffer } from './offers.ts';
import type { Toolbox } from './toolbox.ts';

export interface Equipment extends Pick<AgentSpec, 'tools' | 'customTools' | 'scopes' | 'grants' | 'readBans'> {
  /** What the model is shown. */
  schemas: ToolSchema[];
  /** The types that it is told of; undefined when it cannot delegate. */
  agentTypes: string[] | undefined;
  /** The definition's filters and the run's. */
  limits: ToolFilter[];
}

export interface Terms {
  isRoot: boolean;
  isReadOnly: boolean;
  mayDelegate: boolean;
  /** It gets SendMessage, even if its allow list lacks it. */
  messagesSiblings: boolean;
  rules: Rules;
  /** A folder that it may read and write in, even if its allow list has no file tools. */
  memoryFolder: string | undefined;
}

const READ_ONLY_SHELL = 'You are read-only, so commands can only look: use ones such as cat, rg, git diff and git log.';

/** The tools that a definition gets in one place of one run. */
export function equip(definition: AgentDefinition, terms: Terms, toolbox: Toolbox, workspace: Workspace): Equipment {
  const fromHome = (filter: ToolFilter): ToolFilter =>
    filter.map((rule) =>
      rule.specifier?.startsWith('~/') && rule.tool !== 'Bash'
        ? { ...rule, specifier: underFolder(workspace.site.home, rule.specifier.slice(2)) }
        : rule,
    );
  const own = filtersOf({ ...definition, tools: withImplied(definition.tools, terms) });
  const [limits, approvals] = [[...own, ...terms.rules.limits].map(fromHome), fromHome(terms.rules.approvals)];
  const equipment: Equipment = {
    tools: [],
    customTools: [],
    scopes: {},
    grants: {},
    readBans: pathBansOf(limits, 'Read'),
    schemas: [],
    agentTypes: undefined,
    limits,
  };
  for (const [name, { schema, readOnly, custom }] of toolbox) {
    // What binds one delegation binds a swarm of them.
    const scopes = [...scopesOf(limits, name), ...(name === 'AgentSwarm' ? scopesOf(limits, 'Agent') : [])];
    const skills = name === 'Skill' ? skillsOnOffer(workspace, scopes) : undefined;
    const hasChildren = equipment.agentTypes !== undefined;
    const hasNoUse =
      skills?.length === 0 ||
      (name === ASKS_USER && !terms.isRoot && !definition.tools?.some(({ tool }) => tool === name)) ||
      (name === 'WebSearch' && !workspace.settings.webSearch) ||
      ((name === 'AgentOutput' || name === 'AgentSwarm') && !hasChildren) ||
      (name === 'SendMessage' && !hasChildren && !terms.messagesSiblings);
    if (!isUsable(scopes) || hasNoUse || (terms.isReadOnly && !readOnly)) continue;
    const grant = grantOf(approvals, name);
    equipment.tools.push(name);
    if (custom) equipment.customTools.push(custom.spec);
    if (scopes.length > 0) equipment.scopes[name] = scopes;
    if (grant) equipment.grants[name] = grant;

    if (name !== 'Agent') {
      const note = name === 'Bash' && terms.isReadOnly ? READ_ONLY_SHELL : '';
      equipment.schemas.push(
        extend(schema, note, skills ? `The skills:\n${describeSkills(skills)}` : describeScopes(scopes)),
      );
    } else if (terms.mayDelegate) {
      // At the depth limit it is not offered but stays callable, so that the supervisor's refusal reaches the model.
      const agents = agentsOnOffer(workspace, scopes);
      equipment.agentTypes = agents.map((agent) => agent.name);
      equipment.schemas.push(extend(schema, `The types:\n${describeAgents(agents)}`));
    }
  }
  return equipment;
}

function withImplied(tools: ToolFilter | undefined, { memoryFolder, messagesSiblings }: Terms): ToolFilter | undefined {
  const forMemory = memoryFolder
    ? ['Read', 'Write', 'Edit'].map((tool) => ({ tool, specifier: underFolder(memoryFolder, '') }))
    : [];
  const implied = [...forMemory, ...(messagesSiblings ? [{ tool: 'SendMessage' }] : [])];
  return tools?.concat(implied.map((rule) => ({ ...rule, verdict: 'allow' })));
}

/** A model that knows its limits wastes no turns on them. */
function describeScopes(scopes: Scope[]): string {
  const sentences = scopes.map(({ otherwise, exceptions }) => {
    const listed = exceptions.filter(({ verdict }) => (verdict === 'deny') !== (otherwise === 'deny'));
    const patterns = listed.map(({ specifier }) => specifier).join(', ');
    return patterns && `You may ${otherwise === 'deny' ? 'use it only' : 'not use it'} for: ${patterns}.`;
  });
  return sentences.filter(Boolean).join(' ');
}

function extend(schema: ToolSchema, ...notes: string[]): ToolSchema {
  return { ...schema, description: [schema.description, ...notes].filter(Boolean).join(' ') };
}

/** Whether the rules in settings let a model read a file without asking. It takes an absolute path. */
export async function readingRule(workspace: Workspace): Promise<(path: string) => boolean> {
  const { settings, site } = workspace;
  const rules = parseRules(settings, [], site.cwd);
  const terms = {
    isRoot: false,
    isReadOnly: true,
    mayDelegate: false,
    messagesSiblings: false,
    rules,
    memoryFolder: undefined,
  };
  const judge = await pathJudge(equip(MAIN_AGENT, terms, new Map(), workspace).readBans, site.cwd);
  return (path) => judge(path) === 'allow';
}
