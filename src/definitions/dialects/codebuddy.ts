import { NO_DELEGATION } from '../tool-lists.ts';
import { mcpPattern } from '../tool-names.ts';
import type { Dialect } from './dialect.ts';

export const codebuddy: Dialect = {
  id: 'codebuddy',
  projectPlaces: ['.codebuddy/agents'],
  userPlaces: ['.codebuddy/agents'],
  headerIsOptional: true,
  // Delegation has to be listed.
  defaults: { tools: NO_DELEGATION },
  finish: ({ name, description, source, tools, mcpServers = {} }, subfolders) => ({
    // Naming a server grants its tools, unless the list names MCP tools itself.
    tools: tools?.some(({ tool }) => tool.startsWith('mcp__'))
      ? tools
      : tools?.concat(Object.keys(mcpServers).map((server) => ({ tool: mcpPattern(server), verdict: 'allow' }))),
    qualifiedName: [...subfolders, name].join('/'),
    description: `${description} (${[source, ...subfolders].join(':')})`.trim(),
  }),
};
