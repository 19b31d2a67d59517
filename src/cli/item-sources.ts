import { filesMatching } from '../index.ts';
import type { CommandLine } from './flags.ts';
import { readText } from './input.ts';
import { misuse } from './misuse.ts';

const MAX_MIB = 64;
/** As many as a map takes. A file of that size can hold more lines than fit in memory. */
const MAX_LINES = 100_000;
const TRIMMED_LINE = /\S(?:[^\r\n]*\S)?/g;

/** From `--glob`, from `--items`, or else from standard input. */
export async function itemsOf({ extras: { glob, items } }: CommandLine): Promise<string[]> {
  if (glob !== undefined && items !== undefined) throw misuse('Give either --glob or --items.');
  if (glob !== undefined) {
    const found = await Promise.all(glob.map((each) => filesMatching(each, { env: { HOME: process.env.HOME } })));
    return [...new Set(found.flat())].sort();
  }
  if (items === undefined && process.stdin.isTTY)
    throw misuse('Give the items with --glob, --items or standard input.');
  const path = items === '-' ? undefined : items;
  return linesIn(await readText(path, MAX_MIB), path ?? 'Standard input');
}

function linesIn(text: string, source: string): string[] {
  const lines: string[] = [];
  for (const [line] of text.matchAll(TRIMMED_LINE)) {
    if (lines.push(line) > MAX_LINES) throw misuse(`${source} holds more than ${MAX_LINES} items. Split them.`);
    // An item with a wrong letter in it names another thing.
    if (/[\0\ufffd]/.test(line))
      throw misuse(`${source} is not UTF-8 text, at item ${lines.length}. Save it as that, with one item a line.`);
  }
  if (lines.length === 0) throw misuse(`${source} holds no items. Give one a line.`);
  return lines;
}
