import { readFileSync, statSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { MAX_TRIAL } from './size.ts';

const MAX_BYTES = 256 * 2 ** 20;
const MAX_LINE_BYTES = 16 * 2 ** 20;
const TOO_LARGE = 'A trace must be a regular file of at most 256 MiB, unpacked.';
const [LINE_FEED, SPACE] = [10, 32];

/** Each line that is not blank, with its number. The file stays outside the heap. */
export function* linesOfTrace(path: string): Generator<[line: string, number: number]> {
  const [bytes, decoder] = [bytesOf(path), new TextDecoder()];
  checkRequests(bytes);
  for (let at = 0, number = 1; at < bytes.length; at++) {
    if ((bytes[at] as number) > SPACE) {
      const found = bytes.indexOf(LINE_FEED, at);
      const end = found === -1 ? bytes.length : found;
      if (end - at > MAX_LINE_BYTES) throw new Error(`Line ${number} is over 16 MiB, the most for one conversation.`);
      const line = decoder.decode(bytes.subarray(at, end));
      if (line.trim()) yield [line, number];
      at = end;
    }
    if (bytes[at] === LINE_FEED) number++;
  }
}

function bytesOf(path: string): Buffer {
  const stats = statSync(path);
  if (!stats.isFile() || stats.size > MAX_BYTES) throw new Error(TOO_LARGE);
  const stored = readFileSync(path);
  try {
    return /\.gz$/i.test(path) ? gunzipSync(stored, { maxOutputLength: MAX_BYTES }) : stored;
  } catch (error) {
    throw error instanceof RangeError ? new Error(TOO_LARGE) : error;
  }
}

/** By a key that each has, since to parse too many would fill the heap. */
function checkRequests(bytes: Buffer): void {
  const key = Buffer.from('"in"');
  for (let count = 1, at = bytes.indexOf(key); at !== -1; count++, at = bytes.indexOf(key, at + 1))
    if (count > MAX_TRIAL.calls) throw new Error('It holds over 2 million requests, the most for one trial.');
}
