import { NO_TOOLS } from '../tool-lists.ts';
import { type Dialect, hasKey } from './dialect.ts';

export const antigravity: Dialect = {
  id: 'antigravity',
  // Its project folder is `.agents/agents`, which Kimi Code lists.
  projectPlaces: [],
  userPlaces: ['.gemini/config/agents'],
  required: ['name', 'description'],
  defaults: { tools: NO_TOOLS },
  claims: (entries, stem) =>
    hasKey(entries, 'mainAgent', 'subagent', 'commandExecutionPolicy') ||
    stem.endsWith('/agent') ||
    entries.some(({ key, value }) => key === 'model' && (value === 'flash' || value === 'pro')),
};
