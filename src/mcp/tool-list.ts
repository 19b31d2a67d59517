import { createRequire } from 'node:module';
import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { PaginatedResultSchema } from '@modelcontextprotocol/sdk/types.js';
import type { Ajv } from 'ajv';
import { isJsonObject, type JsonObject } from '../../machines/conversation.ts';
import { clip, messageOf } from '../../machines/text.ts';

export interface ListedTool {
  name: string;
  description: string;
  inputSchema: JsonObject;
  isReadOnly: boolean;
  /** Why it cannot be offered. */
  fault?: string;
}

const MAX_PAGES = 64;
const MAX_TOOLS = 1000;
const MAX_SCHEMA_CHARACTERS = 100_000;

// The copy that the SDK has already loaded, and so not a bundled one.
const checker: Ajv = new (createRequire(import.meta.url)('ajv').Ajv)();

/** Not the SDK's `listTools`, which rejects the whole list for a fault in one tool. */
export async function listTools(client: Client, timeout: number): Promise<ListedTool[]> {
  const tools: unknown[] = [];
  let cursor: string | undefined;
  for (let page = 0; client.getServerCapabilities()?.tools && (page === 0 || cursor); page++) {
    const listed = await client.request({ method: 'tools/list', params: { cursor } }, PaginatedResultSchema, {
      timeout,
    });
    if (!Array.isArray(listed.tools)) throw new Error('its answer holds no list of tools');
    cursor = listed.nextCursor;
    if (tools.length + listed.tools.length > MAX_TOOLS || (cursor && page + 1 === MAX_PAGES))
      throw new Error(`its list runs past ${MAX_TOOLS} tools or ${MAX_PAGES} pages`);
    tools.push(...listed.tools);
  }
  return tools.filter(isJsonObject).map(readTool);
}

function readTool({ name, description, inputSchema, annotations }: JsonObject): ListedTool {
  const tool = {
    name: String(name),
    description: typeof description === 'string' ? description : '',
    inputSchema: {},
    isReadOnly: isJsonObject(annotations) && annotations.readOnlyHint === true,
  };
  try {
    if (typeof name !== 'string') throw new Error('it has no name');
    return { ...tool, inputSchema: portableSchema(inputSchema ?? {}) };
  } catch (error) {
    return { ...tool, fault: clip(messageOf(error), 300) };
  }
}

/** Providers reject a whole request for one invalid schema, and Anthropic for a union at the top of one. The server still checks the input. */
function portableSchema(given: unknown): JsonObject {
  if (!isJsonObject(given) || (given.type ?? 'object') !== 'object') throw new Error('its input is not an object');
  if (JSON.stringify(given).length > MAX_SCHEMA_CHARACTERS)
    throw new Error(`its schema is over ${MAX_SCHEMA_CHARACTERS} characters`);
  const { $schema: _, ...whole } = given;
  if (!checker.validateSchema(whole))
    throw new Error(checker.errorsText(checker.errors?.slice(0, 1), { dataVar: 'inputSchema' }));
  const { oneOf, anyOf, allOf, ...schema } = whole;
  const branches = [oneOf, anyOf, allOf].flat().filter(isJsonObject);
  return {
    ...schema,
    type: 'object',
    properties: Object.assign({}, ...branches.map(({ properties }) => properties), schema.properties),
  };
}
