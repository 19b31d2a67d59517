import type { Dialect } from './dialect.ts';

export const codebuddy: Dialect = {
  id: 'codebuddy',
  projectPlaces: ['.codebuddy/agents'],
  userPlaces: ['.codebuddy/agents'],
  headerIsOptional: true,
  // Delegation has to be listed.
  defaults: { tools: [{ tool: 'Agent*', verdict: 'deny' }] },
  finish: ({ name, description, source }, subfolders) => ({
    qualifiedName: [...subfolders, name].join('/'),
    description: `${description} (${[source, ...subfolders].join(':')})`.trim(),
  }),
};
