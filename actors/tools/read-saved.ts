import { tool } from '../tool.ts';
import { MAX_LINES, read } from './read.ts';

/** What `Read` does with a saved output. An agent that lacks `Read` is offered this once it has such an output. */
export const readSaved = tool({
  name: read.name,
  description:
    'Read on in an output that was cut and saved. It reads no other file. `offset` is the first line, from 1, and `limit` is how many lines.',
  input: read.input,
  access: 'none',
  run: ({ file_path: path, offset = 1, limit = MAX_LINES }, { host }) =>
    host.ask('savedOutput', { path, offset, limit }),
});
