import { createReadStream } from 'node:fs';
import { filesMatching, TroupeError } from '../index.ts';
import type { CommandLine } from './flags.ts';

const MAX_MIB = 64;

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
  const name = path ?? 'Standard input';
  const text = await textOf(path === undefined ? process.stdin : createReadStream(path)).catch((error: Error) => {
    throw misuse(`${name} cannot be read: ${error.message}`);
  });
  if (text.includes('\0')) throw misuse(`${name} holds NUL characters. Give UTF-8 text, with one item a line.`);
  const lines = text.split(/\r\n?|\n/).flatMap((line) => line.trim() || []);
  if (lines.length === 0) throw misuse(`${name} holds no items. Give one a line.`);
  return lines;
}

async function textOf(stream: AsyncIterable<Buffer>): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of stream) {
    bytes += chunk.length;
    if (bytes > MAX_MIB * 2 ** 20) throw new Error(`it is over ${MAX_MIB} MiB.`);
    chunks.push(chunk);
  }
  // An item with a wrong letter in it names another thing, so bytes that are not UTF-8 are refused.
  return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks));
}

function misuse(message: string): TroupeError {
  return new TroupeError('INVALID_TASK', message);
}
