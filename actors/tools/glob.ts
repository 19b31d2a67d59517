import { isAbsolute, join } from 'node:path';
import * as z from 'zod/mini';
import { listLines, search } from '../search.ts';
import { tool } from '../tool.ts';

const MAX_FILES = 1000;
/** The folders before the first wildcard of a pattern that starts at the root, or above the search path. */
const LEADING_FOLDERS = /^(?=\/|\.\.\/)[^*?[{]*\//;

export const glob = tool({
  name: 'Glob',
  description:
    'List the files that match a glob, such as `src/**/*.{ts,tsx}`, in path order. A pattern with no slash matches ' +
    'names at any depth. `path` is the folder to search. Files that git ignores are left out.',
  input: z.object({ pattern: z.string(), path: z.optional(z.string()) }),
  access: 'read',
  path({ pattern, path }): string | undefined {
    const folders = LEADING_FOLDERS.exec(pattern)?.[0];
    if (!folders) return path;
    return isAbsolute(folders) ? folders : join(path ?? '.', folders);
  },
  async run({ pattern }, context): Promise<string> {
    const glob = pattern.replace(LEADING_FOLDERS, './');
    const { hits, caveat } = await search(context, { args: ['--files'], glob, lists: true });
    const paths = hits.map(({ path }) => path);
    return listLines(paths, MAX_FILES, caveat);
  },
});
