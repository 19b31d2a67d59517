import type { Dialect } from './dialect.ts';

export const troupe: Dialect = {
  id: 'troupe',
  projectPlaces: ['.troupe/agents'],
  userPlaces: ['.troupe/agents'],
  home: { variable: 'TROUPE_HOME', folder: '.troupe' },
  settings: { project: '.troupe/settings.json', user: '.troupe/settings.json' },
  required: ['name', 'description'],
};
