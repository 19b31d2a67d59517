import { NO_DELEGATION } from '../tool-lists.ts';
import { mcpPattern } from '../tool-names.ts';
import type { Dialect } from './dialect.ts';

export const geminiCli: Dialect = {
  id: 'gemini-cli',
  projectPlaces: ['.gemini/agents'],
  userPlaces: ['.gemini/agents'],
  required: ['name', 'description'],
  defaults: { maxTurns: 30, timeoutMs: 10 * 60_000 },
  always: { filters: [NO_DELEGATION] },
  otherTools(name): string[] | undefined {
    const [, server, tool] = /^mcp_([^_]+)(?:_(.+))?$/.exec(name) ?? [];
    return server ? [mcpPattern(server, tool)] : undefined;
  },
};
