import * as z from 'zod/mini';
import { clip } from '../../machines/text.ts';
import { fileVersion } from '../file-version.ts';
import { toLineFeeds } from '../line-endings.ts';
import { readTextFile } from '../text-files.ts';
import { tool } from '../tool.ts';

export const MAX_LINES = 2000;
const MAX_CHARACTERS = 60_000;
const UTF8 = new TextDecoder();

export const read = tool({
  name: 'Read',
  description:
    `Read a text file, up to ${MAX_LINES} lines at a time. Each line starts with its number and a tab, which are not ` +
    'part of the file. For a long file, give `offset` (the first line, from 1) and `limit` (how many lines).',
  input: z.object({
    file_path: z.string(),
    offset: z.optional(z.number().check(z.gte(0))),
    limit: z.optional(z.number().check(z.gte(1))),
  }),
  access: 'read',
  path: (input) => input.file_path,
  run({ offset = 1, limit = MAX_LINES }, { path, seenFiles }): string {
    const bytes = readTextFile(path);
    seenFiles.set(path, fileVersion(bytes));
    const lines = toLineFeeds(UTF8.decode(bytes)).split('\n');
    if (lines.at(-1) === '') lines.pop();
    if (lines.length === 0) return '(the file is empty)';
    if (offset > lines.length) throw new Error(`The file has only ${lines.length} lines. Use a lower offset.`);
    return page(lines, Math.max(1, Math.floor(offset)), Math.min(limit, MAX_LINES));
  },
});

function page(lines: string[], first: number, limit: number): string {
  let text = '';
  let next = first;
  for (const line of lines.slice(first - 1, first - 1 + limit)) {
    if (text && text.length + line.length > MAX_CHARACTERS) break;
    text += `${next++}\t${clip(line, MAX_CHARACTERS)}\n`;
  }
  if (next > lines.length) return text;
  return `${text}[Lines ${first}-${next - 1} of ${lines.length}. Read on with offset ${next}.]`;
}
