import type { Dialect } from './dialect.ts';

export const cursor: Dialect = {
  id: 'cursor',
  projectPlaces: ['.cursor/agents'],
  userPlaces: ['.cursor/agents'],
  headerIsOptional: true,
};
