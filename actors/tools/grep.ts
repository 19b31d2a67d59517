import * as z from 'zod/mini';
import { processArgument } from '../process-argument.ts';
import { listLines, search } from '../search.ts';
import { tool } from '../tool.ts';

const DEFAULT_MAX_LINES = 250;
/** More could not be shown. */
const MAX_CONTEXT_LINES = 10_000;
const MODES = {
  files_with_matches: ['--files-with-matches'],
  count: ['--count'],
  content: ['--line-number', '--max-columns=500', '--max-columns-preview', '--no-context-separator'],
};

const count = z.optional(z.number().check(z.gte(0)));
const flag = z.optional(z.boolean());

export const grep = tool({
  name: 'Grep',
  description:
    'Search file contents with a ripgrep regular expression. It lists the matching files, unless `output_mode` is ' +
    '`content` (numbered lines; `-A`, `-B` and `-C` add context) or `count`. Narrow it with `path`, `glob` or `type` ' +
    '(such as `py`), and page with `head_limit` and `offset`. `-i` ignores case. Secret files and those that git ignores are left out.',
  input: z.object({
    pattern: processArgument,
    path: z.optional(z.string()),
    glob: z.optional(z.string()),
    type: z.optional(processArgument),
    output_mode: z.optional(z.enum(['files_with_matches', 'content', 'count'])),
    '-i': flag,
    '-A': count,
    '-B': count,
    '-C': count,
    multiline: flag,
    head_limit: count,
    offset: count,
  }),
  access: 'read',
  path: (input) => input.path,
  async run(input, context): Promise<string> {
    const mode = input.output_mode ?? 'files_with_matches';
    const args = [
      ...MODES[mode],
      '--with-filename',
      `--regexp=${input.pattern}`,
      `--before-context=${contextLines(input['-B'] ?? input['-C'])}`,
      `--after-context=${contextLines(input['-A'] ?? input['-C'])}`,
      // With --crlf, "$" also matches before a carriage return.
      ...(input.multiline ? ['--crlf', '--multiline', '--multiline-dotall'] : ['--crlf']),
      ...(input['-i'] ? ['--ignore-case'] : []),
      ...(input.type ? [`--type=${input.type}`] : []),
    ];
    const { hits, caveat } = await search(context, { args, glob: input.glob, lists: mode === 'files_with_matches' });
    if (hits.length > 0 && hits.length <= (input.offset ?? 0))
      return `There are only ${hits.length} results. Use a lower offset.`;
    const lines = hits.slice(input.offset).map(({ path, text }) => (text ? `${path}:${text.trimEnd()}` : path));
    return listLines(lines, input.head_limit === 0 ? Infinity : (input.head_limit ?? DEFAULT_MAX_LINES), caveat);
  },
});

function contextLines(asked = 0): number {
  return Math.min(Math.floor(asked), MAX_CONTEXT_LINES);
}
