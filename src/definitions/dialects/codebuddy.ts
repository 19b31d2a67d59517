import type { Dialect } from './dialect.ts';

export const codebuddy: Dialect = {
  id: 'codebuddy',
  projectPlaces: ['.codebuddy/agents'],
  userPlaces: ['.codebuddy/agents'],
  // Delegation has to be listed.
  defaults: { tools: [{ tool: 'Agent*', verdict: 'deny' }] },
  finish: ({ description, source }, subfolders) => ({
    description: `${description} (${[source, ...subfolders].join(':')})`.trim(),
  }),
};
