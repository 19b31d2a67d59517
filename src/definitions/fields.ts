import * as z from 'zod/mini';
import { IN_ENGLISH } from '../../actors/tool.ts';
import { PERMISSION_MODES, type PermissionMode } from '../../machines/permissions.ts';
import { didYouMean } from '../../machines/text.ts';
import { wholeNumber } from '../options.ts';
import type { AgentDefinition, Source } from './definition.ts';

/** Something wrong with one field. */
export interface Remark {
  field: string;
  message: string;
}

export type ParsedFields = { definition: AgentDefinition; warnings: Remark[] } | { error: Remark };

const required = z.string({ error: 'is required, and must be text' }).check(z.trim(), z.minLength(1, 'is empty'));
const optionalText = z.optional(z.string({ error: 'must be text' }));
const toolList = z.optional(z.union([z.array(z.string()), z.string()], { error: 'must be a list of tool names' }));

const schema = z.object({
  name: required,
  description: required,
  prompt: optionalText,
  tools: toolList,
  disallowedTools: toolList,
  model: optionalText,
  permissionMode: optionalText,
  maxTurns: wholeNumber(1),
  maxTokens: wholeNumber(1),
  timeoutMins: z.optional(z.number({ error: 'must be a number of minutes' }).check(z.gt(0, 'must be above 0'))),
});

const FIELD_NAMES = new Map(Object.keys(schema.shape).map((name) => [fold(name), name]));

/** Reads a definition's fields. Unknown fields are ignored, and a restriction that is unclear is read strictly. */
export function parseFields(given: object, source: Source, knownTools: string[]): ParsedFields {
  const entries = Object.entries(given).filter(([, value]) => value !== null);
  const fields = Object.fromEntries(entries.map(([key, value]) => [FIELD_NAMES.get(fold(key)) ?? key, value]));
  const { data, error } = z.safeParse(schema, fields, IN_ENGLISH);
  if (!data) {
    const field = String(error.issues[0]?.path[0]);
    return { error: { field, message: `"${field}" ${error.issues[0]?.message}.` } };
  }
  const warnings: Remark[] = [];
  const { timeoutMins, prompt, model, ...rest } = data;
  const definition: AgentDefinition = {
    ...rest,
    source,
    prompt: prompt?.trim() || data.description,
    tools: toolsOf('tools', data.tools, knownTools, warnings),
    disallowedTools: toolsOf('disallowedTools', data.disallowedTools, knownTools, warnings),
    model: model === 'inherit' ? undefined : model,
    permissionMode: modeOf(data.permissionMode, warnings),
    timeoutMs: timeoutMins && timeoutMins * 60_000,
  };
  return { definition, warnings };
}

/** People write `maxTurns`, `max_turns` and `Max-Turns` alike. */
export function fold(name: string): string {
  return name.toLowerCase().replace(/[-_]/g, '');
}

function toolsOf(
  field: 'tools' | 'disallowedTools',
  given: string[] | string | undefined,
  knownTools: string[],
  warnings: Remark[],
): string[] | undefined {
  if (given === undefined) return undefined;
  const entries = [given].flat().flatMap((list) => list.match(/(?:\([^()]*\)|[^,])+/g) ?? []);
  return entries.flatMap((entry) => {
    const [written = '', specifier] = entry.split('(').map((part) => part.trim());
    if (written === '*') return knownTools;
    const name = knownTools.find((known) => fold(known) === (fold(written) === 'task' ? 'agent' : fold(written)));
    if (!name) {
      if (written) warnings.push({ field, message: `Unknown tool "${written}".${didYouMean(written, knownTools)}` });
      return [];
    }
    if (specifier === undefined) return [name];
    warnings.push({ field, message: `"${entry.trim()}": patterns are not supported, so this agent gets no ${name}.` });
    return field === 'tools' ? [] : [name];
  });
}

function modeOf(given: string | undefined, warnings: Remark[]): PermissionMode | undefined {
  if (given === undefined) return undefined;
  const mode = PERMISSION_MODES.find((known) => fold(known) === fold(given));
  if (mode) return mode;
  const message = `Unknown permission mode "${given}", so this agent is read-only. Use ${PERMISSION_MODES.join(', ')}.`;
  warnings.push({ field: 'permissionMode', message });
  return 'plan';
}
