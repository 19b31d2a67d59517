import { createReadStream } from 'node:fs';
import { reasonOf } from '../presentation/phrases.ts';
import { misuse } from './misuse.ts';

/** The text of a file, or of standard input if there is no path. Bytes that are not UTF-8 become U+FFFD. */
export async function readText(path: string | undefined, maxMiB: number): Promise<string> {
  try {
    return new TextDecoder().decode(await bytesOf(path === undefined ? process.stdin : createReadStream(path), maxMiB));
  } catch (error) {
    throw misuse(`${path ?? 'Standard input'} cannot be read: ${reasonOf(error)}.`);
  }
}

async function bytesOf(stream: AsyncIterable<Buffer>, maxMiB: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of stream) {
    bytes += chunk.length;
    if (bytes > maxMiB * 2 ** 20) throw new Error(`it is over ${maxMiB} MiB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
