import { basename } from 'node:path';
import { isJsonObject } from '../../../machines/conversation.ts';
import type { ToolFilter } from '../../../machines/tool-filters.ts';
import { NO_DELEGATION } from '../tool-lists.ts';
import { type Dialect, fields } from './dialect.ts';

export const codex: Dialect = {
  id: 'codex',
  projectPlaces: ['.codex/agents'],
  userPlaces: ['.codex/agents'],
  home: { variable: 'CODEX_HOME', folder: '.codex' },
  settings: { project: '.codex/config.toml', user: '.codex/config.toml' },
  declaresIn: 'agents',
  // Cursor reads Markdown from these folders.
  extensions: ['.toml', '.md'],
  // An agent file is a layer of configuration, where these keys are tables that mean something else.
  fields: fields({
    agents: (value) => ({
      filters: isJsonObject(value) && value.enabled === false ? [NO_DELEGATION] : [],
    }),
    skills: (value) => ({ filters: [disabledSkills(value)] }),
    web_search: (value) => ({
      filters: value === 'disabled' || value === false ? [[{ tool: 'WebSearch', verdict: 'deny' }]] : [],
    }),
  }),
  unlistedToolsStayOn: true,
};

function disabledSkills(skills: unknown): ToolFilter {
  const entries = isJsonObject(skills) ? [skills.config].flat().filter(isJsonObject) : [];
  return entries
    .filter(({ enabled }) => enabled === false)
    .map(({ name, path }) => ({
      tool: 'Skill',
      specifier: basename(String(name ?? path).replace(/\/SKILL\.md$/i, '')),
      verdict: 'deny',
    }));
}
