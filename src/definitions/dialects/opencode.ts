import { type Dialect, hasKey } from './dialect.ts';

export const opencode: Dialect = {
  id: 'opencode',
  projectPlaces: ['.opencode/agents', '.opencode/agent'],
  userPlaces: ['.config/opencode/agents', '.config/opencode/agent'],
  home: { variable: 'XDG_CONFIG_HOME', folder: '.config' },
  settings: { project: 'opencode.json', user: '.config/opencode/opencode.json' },
  declaresIn: 'agent',
  headerIsOptional: true,
  nameOf: (written, stem) => written ?? stem,
  unlistedToolsStayOn: true,
  claims: (entries) => hasKey(entries, 'mode', 'permission'),
};
