import { createReadStream } from 'node:fs';
import { reasonOf } from '../presentation/phrases.ts';
import { misuse } from './misuse.ts';

/** The text of a file, or of standard input if there is no path. It stops reading at `maxMiB`. */
export async function readText(path: string | undefined, maxMiB: number): Promise<string> {
  try {
    return decode(await bytesOf(path === undefined ? process.stdin : createReadStream(path), maxMiB));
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

/** PowerShell writes UTF-16, with a mark. Bytes that are not of the encoding become U+FFFD. */
function decode(bytes: Buffer): string {
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  const text = new TextDecoder(encoding).decode(bytes);
  if (text.includes('\0')) throw new Error('it holds NUL characters. Give UTF-8 text');
  return text;
}
