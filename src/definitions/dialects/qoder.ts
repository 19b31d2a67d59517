import { onlyNames } from '../tool-lists.ts';
import { type Dialect, fields } from './dialect.ts';

export const qoder: Dialect = {
  id: 'qoder',
  projectPlaces: ['.qoder/agents'],
  userPlaces: ['.qoder-cn/agents', '.qoder/agents'],
  settings: { project: '.qoder/settings.json', user: '.qoder-cn/settings.json' },
  required: ['name', 'description'],
  fields: fields({ skills: (value, context) => ({ filters: [onlyNames('Skill', value, context)] }) }),
};
