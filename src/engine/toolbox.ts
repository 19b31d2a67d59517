import { type $ZodType, toJSONSchema } from 'zod/v4/core';
import type { CustomTool } from '../../actors/custom-tool.ts';
import { BUILT_IN_TOOLS } from '../../actors/registry.ts';
import { readSaved } from '../../actors/tools/read-saved.ts';
import type { ToolSchema } from '../../machines/conversation.ts';
import type { CustomToolSpec } from '../../machines/protocol.ts';
import { messageOf } from '../../machines/text.ts';
import { ASKS_USER } from '../definitions/tool-names.ts';
import { TroupeError } from '../errors.ts';
import type { EngineOptions } from '../options.ts';

/** A tool as the host knows it. */
export interface ToolEntry {
  schema: ToolSchema;
  readOnly: boolean;
  custom?: { spec: CustomToolSpec; tool: CustomTool };
}

export type Toolbox = ReadonlyMap<string, ToolEntry>;

/** What every provider accepts. */
const PORTABLE_NAME = /^[a-zA-Z_][\w-]{0,63}$/;

/**
 * Checks a tool of your own, and types its input from its schema.
 *
 * @example
 * const ticket = defineTool({
 *   name: 'Ticket',
 *   description: 'Read a ticket by its id.',
 *   input: z.object({ id: z.string() }),
 *   readOnly: true,
 *   run: ({ id }, { signal }) => tracker.read(id, { signal }),
 * });
 */
export function defineTool<Schema extends $ZodType>(tool: CustomTool<Schema>): CustomTool<Schema> {
  schemaOf(tool);
  return tool;
}

export async function createToolbox({
  tools: customTools = [],
  ask,
}: Pick<EngineOptions, 'tools' | 'ask'>): Promise<Toolbox> {
  const toolbox = new Map<string, ToolEntry>();
  for (const tool of BUILT_IN_TOOLS) {
    if (tool.name === ASKS_USER && !ask) continue;
    toolbox.set(tool.name, { schema: schemaOf(tool), readOnly: tool.access !== 'write' });
  }
  for (const given of customTools) {
    const tool = given instanceof URL ? await importTool(given) : given;
    const schema = schemaOf(tool);
    const { name } = schema;
    if (toolbox.has(name)) throw new TroupeError('INVALID_TOOL', `Two tools are named "${name}". Rename yours.`);
    const spec = { name, readOnly: tool.readOnly === true, ...(given instanceof URL && { module: given.href }) };
    toolbox.set(name, { schema, readOnly: spec.readOnly, custom: { spec, tool } });
  }
  return toolbox;
}

export function pagingSchema(): ToolSchema {
  return schemaOf(readSaved);
}

async function importTool(url: URL): Promise<CustomTool> {
  try {
    return (await import(url.href)).default;
  } catch (error) {
    throw new TroupeError('INVALID_TOOL', `The tool module ${url} cannot be loaded: ${messageOf(error)}`);
  }
}

function schemaOf(tool: Partial<Pick<CustomTool, 'name' | 'description' | 'input'>> & { run?: unknown }): ToolSchema {
  const { name = '', description, input, run } = tool ?? {};
  const invalid = (fault: string): TroupeError => new TroupeError('INVALID_TOOL', `The tool "${name}" ${fault}.`);
  if (!PORTABLE_NAME.test(name))
    throw invalid('needs a name of 1 to 64 letters, digits, "_" or "-", not led by a digit');
  if (typeof description !== 'string' || typeof run !== 'function') throw invalid('needs a description and run()');
  if (input?._zod?.def.type !== 'object') throw invalid('needs a zod 4 object as its input, such as z.object({})');
  const { $schema: _, ...inputSchema } = toJSONSchema(input, { io: 'input', unrepresentable: 'any' });
  return { name, description, inputSchema };
}
