import { type Dialect, fields } from './dialect.ts';

export const kimiCode: Dialect = {
  id: 'kimi-code',
  projectPlaces: ['.kimi-code/agents', '.agents/agents'],
  userPlaces: ['.kimi-code/agents', '.agents/agents'],
  home: { variable: 'KIMI_CODE_HOME', folder: '.kimi-code' },
  isTemplated: true,
  required: ['description'],
  defaults: { replacesBuiltIn: false },
  // It chooses by `model_preference` alone.
  fields: fields({ model: () => ({}) }),
};
