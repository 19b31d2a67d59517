import type { JsonObject } from '../../machines/conversation.ts';
import type { AgentDefinition, Source } from './definition.ts';
import { fieldsOf } from './export.ts';
import { grantedTools } from './listing.ts';

export interface AgentSummary {
  name: string;
  description: string;
  source: Source;
  dialect: string;
  path: string | null;
  shadowed: boolean;
  enabled: boolean;
  /** What its definition grants, with any specifier. */
  tools: string[];
  model: string | null;
  permissionMode: string | null;
  color: string;
  /** What it asks for and does not get, for want of trust. */
  heldBack: string[];
}

export interface AgentDetails extends AgentSummary {
  prompt: string;
  /** The effective definition, as fields of Troupe's own dialect. */
  fields: JsonObject;
  /** For each field, the file and line, the settings file or the default that it came from. */
  origins: Record<string, string>;
}

/** The trait behind each field whose name differs. */
const TRAIT_OF: Record<string, keyof AgentDefinition['origins']> = {
  disallowedTools: 'filters',
  permission: 'filters',
  timeoutMins: 'timeoutMs',
  kind: 'remote',
  agentCardUrl: 'remote',
  agentCardJson: 'remote',
  auth: 'remote',
};

export function summarise(definition: AgentDefinition): AgentSummary {
  const { name, description, source, dialect, path, shadowed, color, heldBack } = definition;
  const model = definition.model?.[0] ?? null;
  const permissionMode = definition.permissionMode ?? null;
  const [enabled, tools] = [definition.enabled !== false, grantedTools(definition)];
  return { name, description, source, dialect, path, shadowed, enabled, tools, model, permissionMode, color, heldBack };
}

export function detailsOf(definition: AgentDefinition): AgentDetails {
  const fields = fieldsOf(definition);
  const origins: Record<string, string | undefined> = definition.origins;
  const originOf = (field: string): string =>
    origins[TRAIT_OF[field] ?? field] ??
    (field === 'tools' ? origins.filters : undefined) ??
    definition.path ??
    definition.source;
  const defaults = Object.entries(fieldsOf({ ...definition, ...definition.asSubagent })).filter(
    ([field]) => !(field in fields),
  );
  return {
    ...summarise(definition),
    prompt: definition.prompt,
    fields: { ...fields, ...Object.fromEntries(defaults) },
    origins: Object.fromEntries([
      ...[...Object.keys(fields), 'prompt'].map((field) => [field, originOf(field)]),
      ...defaults.map(([field]) => [field, "the settings' defaults for subagents"]),
    ]),
  };
}
