import type { Dialect } from './dialect.ts';

export const qwenCode: Dialect = {
  id: 'qwen-code',
  projectPlaces: ['.qwen/agents', '.qwen/subagents'],
  userPlaces: ['.qwen/agents', '.qwen/subagents'],
  settings: { project: '.qwen/settings.json', user: '.qwen/settings.json' },
  extensions: ['.md', '.json'],
  required: ['name'],
  emptyToolsMeansAll: true,
};
