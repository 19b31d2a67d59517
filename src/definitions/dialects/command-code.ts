import { NO_TOOLS } from '../tool-lists.ts';
import { type Dialect, NO_DELEGATION } from './dialect.ts';

export const commandCode: Dialect = {
  id: 'command-code',
  projectPlaces: ['.commandcode/agents'],
  userPlaces: ['.commandcode/agents'],
  reservedNames: ['explore', 'plan', 'review', 'general'],
  defaults: { tools: NO_TOOLS },
  always: NO_DELEGATION,
  splitsAtSpaces: true,
};
