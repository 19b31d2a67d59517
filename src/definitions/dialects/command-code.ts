import { NO_DELEGATION, NO_TOOLS } from '../tool-lists.ts';
import type { Dialect } from './dialect.ts';

export const commandCode: Dialect = {
  id: 'command-code',
  projectPlaces: ['.commandcode/agents'],
  userPlaces: ['.commandcode/agents'],
  reservedNames: ['explore', 'plan', 'review', 'general'],
  defaults: { tools: NO_TOOLS },
  always: { filters: [NO_DELEGATION] },
  splitsAtSpaces: true,
};
