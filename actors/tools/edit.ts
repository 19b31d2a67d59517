import * as z from 'zod/mini';
import { countMatches, replaceText, toLineFeeds } from '../line-endings.ts';
import { checkSize, saveFile, textAsSeen } from '../text-files.ts';
import { tool } from '../tool.ts';

export const edit = tool({
  name: 'Edit',
  description:
    'Replace exact text in a file that you have read. `old_string` must match once, indentation included and ' +
    'without the line numbers that Read adds; set `replace_all` to change every match.',
  input: z.object({
    file_path: z.string(),
    old_string: z.string(),
    new_string: z.string(),
    replace_all: z.optional(z.boolean()),
  }),
  access: 'write',
  path: (input) => input.file_path,
  order: () => 'alone',
  async run({ old_string, new_string, replace_all }, context): Promise<string> {
    if (!old_string) throw new Error('old_string is empty. To create a file, use Write.');
    if (old_string === new_string) throw new Error('old_string and new_string are the same, so nothing would change.');
    const file = textAsSeen(context);
    const count = countMatches(file, old_string);
    if (count === 0) throw new Error('old_string is not in the file. Copy it exactly, with its whitespace.');
    if (count > 1 && !replace_all) {
      throw new Error(`old_string occurs ${count} times. Add the lines around it to pick one, or set replace_all.`);
    }
    // The least that it can come to, so that a huge text is never built. Saving checks the exact size.
    checkSize(leastBytes(file) + count * (leastBytes(new_string) - leastBytes(old_string)));
    await saveFile(context, replaceText(file, old_string, new_string), false);
    return `Replaced ${count} ${count === 1 ? 'match' : 'matches'} in ${context.path}`;
  },
});

function leastBytes(text: string): number {
  return Buffer.byteLength(toLineFeeds(text));
}
