import { mcpPattern } from '../tool-names.ts';
import { type Dialect, NO_DELEGATION } from './dialect.ts';

export const geminiCli: Dialect = {
  id: 'gemini-cli',
  projectPlaces: ['.gemini/agents'],
  userPlaces: ['.gemini/agents'],
  required: ['name', 'description'],
  defaults: { maxTurns: 30, timeoutMs: 10 * 60_000 },
  always: NO_DELEGATION,
  otherTools(name): string[] | undefined {
    const [, server, tool] = /^mcp_([^_]+)(?:_(.+))?$/.exec(name) ?? [];
    return server ? [mcpPattern(server, tool)] : undefined;
  },
};
