import { existsSync } from 'node:fs';
import * as z from 'zod/mini';
import { withEndingsOf } from '../line-endings.ts';
import { saveFile, textAsSeen } from '../text-files.ts';
import { tool } from '../tool.ts';

export const write = tool({
  name: 'Write',
  description:
    'Create a file, with any missing folders, or replace all of one that you have read. ' +
    'To change part of a file, use Edit.',
  input: z.object({ file_path: z.string(), content: z.string() }),
  access: 'write',
  path: (input) => input.file_path,
  order: () => 'alone',
  async run({ content }, context): Promise<string> {
    const isNew = !existsSync(context.path);
    await saveFile(context, isNew ? content : inFormOf(textAsSeen(context), content), isNew);
    return `${isNew ? 'Created' : 'Replaced'} ${context.path}`;
  },
});

/** Read shows neither a byte order mark nor carriage returns, so a model cannot know to keep them. */
function inFormOf(old: string, content: string): string {
  const mark = old.startsWith('\uFEFF') && !content.startsWith('\uFEFF') ? '\uFEFF' : '';
  return mark + (content.includes('\r\n') ? content : withEndingsOf(old, 0, content));
}
