import type { Dialect } from './dialect.ts';

export const claudeCode: Dialect = {
  id: 'claude-code',
  projectPlaces: ['.claude/agents'],
  userPlaces: ['.claude/agents'],
  home: { variable: 'CLAUDE_CONFIG_DIR', folder: '.claude' },
  required: ['name', 'description'],
};
