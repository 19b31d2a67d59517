import type { ToolSchema } from '../../machines/conversation.ts';
import type { AgentSpec } from '../../machines/protocol.ts';
import { isUsable, type Scope, scopesOf, type ToolFilter } from '../../machines/tool-filters.ts';
import type { AgentDefinition } from '../definitions/definition.ts';
import { filtersOf } from '../definitions/listing.ts';
import type { Workspace } from '../definitions/workspace.ts';
import { agentsOnOffer, describeAgents, describeSkills, skillsOnOffer } from './offers.ts';
import type { Toolbox } from './toolbox.ts';

export interface Equipment extends Pick<AgentSpec, 'tools' | 'customTools' | 'scopes'> {
  /** What the model is shown. */
  schemas: ToolSchema[];
  /** The types that it is told of; undefined when it cannot delegate. */
  agentTypes: string[] | undefined;
}

export interface Terms {
  isReadOnly: boolean;
  mayDelegate: boolean;
  /** The run's own bans. */
  disallowedTools: string[];
  /** A folder that it may read and write in, even if its allow list has no file tools. */
  memoryFolder: string | undefined;
}

/** The tools that a definition gets in one place of one run. */
export function equip(definition: AgentDefinition, terms: Terms, toolbox: Toolbox, workspace: Workspace): Equipment {
  const filters = filtersOf({ ...definition, tools: withMemory(definition.tools, terms.memoryFolder) });
  const equipment: Equipment = { tools: [], customTools: [], scopes: {}, schemas: [], agentTypes: undefined };
  for (const [name, { schema, readOnly, custom }] of toolbox) {
    const scopes = scopesOf(filters, name).map((scope) => withHome(scope, workspace.site.home));
    if (!isUsable(scopes) || terms.disallowedTools.includes(name) || (terms.isReadOnly && !readOnly)) continue;
    const skills = name === 'Skill' ? skillsOnOffer(workspace, scopes) : undefined;
    if (skills?.length === 0) continue;
    equipment.tools.push(name);
    if (custom) equipment.customTools.push(custom.spec);
    if (scopes.length > 0) equipment.scopes[name] = scopes;

    if (name !== 'Agent') {
      equipment.schemas.push(
        extend(schema, skills ? `The skills:\n${describeSkills(skills)}` : describeScopes(scopes)),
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

function withMemory(tools: ToolFilter | undefined, folder: string | undefined): ToolFilter | undefined {
  if (!tools || !folder) return tools;
  const specifier = `/${folder.replace(/[^\p{L}\p{N}/._-]/gu, '\\$&')}`;
  return [...tools, ...['Read', 'Write', 'Edit'].map((tool) => ({ tool, specifier, verdict: 'allow' as const }))];
}

function withHome({ otherwise, exceptions }: Scope, home: string): Scope {
  return {
    otherwise,
    exceptions: exceptions.map((rule) => ({ ...rule, specifier: rule.specifier.replace(/^~\//, `/${home}/`) })),
  };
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

function extend(schema: ToolSchema, more: string): ToolSchema {
  return more ? { ...schema, description: `${schema.description} ${more}` } : schema;
}
