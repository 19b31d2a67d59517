// The blocks of other products' settings that concern subagents. Each is also read from Troupe's own settings.

import { isJsonObject, type JsonObject } from '../../machines/conversation.ts';
import type { Settings } from '../options.ts';
import { withoutUndefined } from '../without-undefined.ts';
import type { AgentDefinition } from './definition.ts';

/** A change to agents that are defined elsewhere. */
export interface Override {
  /** For a person, and for trust. */
  what: string;
  applies(definition: AgentDefinition): boolean;
  fields: JsonObject;
  /** It only fills in what a subagent leaves unsaid. */
  isDefault?: boolean;
}

interface Blocks {
  settings: Settings;
  overrides: Override[];
}

/** `dialect` is the product whose file this is. Its defaults and lists do not reach other products' agents. */
export function readBlocks({ agents, subagents }: JsonObject, dialect: string): Blocks {
  const isOwn = (definition: AgentDefinition): boolean =>
    dialect === 'troupe' || definition.dialect === dialect || definition.source === 'built-in';
  const table = isJsonObject(agents) ? agents : {};
  const parts = [
    qoderOverrides(table),
    codexTable(table, isOwn),
    qwenBlock(isJsonObject(subagents) ? subagents : {}, isOwn),
  ];
  return {
    settings: Object.assign({}, ...parts.map(({ settings }) => withoutUndefined(settings))),
    overrides: parts.flatMap(({ overrides }) => overrides).filter(({ fields }) => Object.keys(fields).length > 0),
  };
}

/** The entries of an `agents` table that are definitions. */
export function declaredAgents(agents: unknown): [string, JsonObject][] {
  const entries = Object.entries(isJsonObject(agents) ? agents : {});
  return entries.filter((entry): entry is [string, JsonObject] => entry[0] !== 'overrides' && isJsonObject(entry[1]));
}

export function overrideOf(name: string, fields: JsonObject): Override {
  const applies = (definition: AgentDefinition): boolean =>
    [definition.name, definition.label].some((own) => own?.toLowerCase() === name.toLowerCase());
  return { what: `the override of ${name}`, applies, fields };
}

function qoderOverrides({ overrides }: JsonObject): Blocks {
  return { settings: {}, overrides: declaredAgents(overrides).map(([name, fields]) => overrideOf(name, fields)) };
}

function codexTable(table: JsonObject, applies: Override['applies']): Blocks {
  const seconds = table.job_max_runtime_seconds;
  const fields = withoutUndefined({
    model: table.default_subagent_model,
    effort: table.default_subagent_reasoning_effort,
    timeoutMs: typeof seconds === 'number' ? seconds * 1000 : undefined,
  });
  return {
    settings: {
      maxConcurrent: table.max_concurrent_threads_per_session ?? table.max_threads,
      maxDepth: table.enabled === false ? 0 : table.max_depth,
    } as Settings,
    overrides: [{ what: 'the defaults in [agents]', applies, fields, isDefault: true }],
  };
}

function qwenBlock(block: JsonObject, applies: Override['applies']): Blocks {
  const { enabled, defaultModel, inheritApprovalMode, maxConcurrent, maxNestingDepth } = block;
  const fields = withoutUndefined({
    model: defaultModel,
    permissionMode: inheritApprovalMode === false ? 'default' : undefined,
  });
  const isLeftOut = (definition: AgentDefinition): boolean =>
    applies(definition) &&
    definition.source !== 'built-in' &&
    Array.isArray(enabled) &&
    !enabled.includes(definition.name);
  return {
    settings: { maxConcurrent, maxDepth: enabled === false ? 0 : maxNestingDepth } as Settings,
    overrides: [
      { what: 'the defaults in subagents', applies, fields, isDefault: true },
      { what: 'subagents.enabled', applies: isLeftOut, fields: Array.isArray(enabled) ? { enabled: false } : {} },
    ],
  };
}
