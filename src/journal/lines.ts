// A journal is JSON, one entry a line. Each line ends with a checksum of itself and all before it.
import { crc32 } from 'node:zlib';
import { isJsonObject } from '../../machines/conversation.ts';
import { TroupeError } from '../errors.ts';
import type { Bytes } from '../gateway/bytes.ts';
import { parseJson } from '../json.ts';
import { type Entry, JOURNAL_VERSION } from './entries.ts';

export interface Line {
  entry: Entry;
  /** In bytes, without the line feed. */
  start: number;
  end: number;
  checksum: number;
}

const TAIL_BYTES = tailOf(0).length;
const LINE_FEED = 10;

/** Returns the line's checksum. */
export function writeLine(to: Bytes, json: string, previous: number): number {
  const start = to.size;
  to.write(json);
  to.size -= '}'.length;
  const checksum = crc32(to.view(start), previous);
  to.write(`${tailOf(checksum)}\n`);
  return checksum;
}

/** Drops a torn last line, which is one without its line feed. Throws a `TroupeError` at any other damage, and at a newer format. */
export function* decodeLines(chunks: Iterable<Buffer>, path: string): Generator<Line, void> {
  let [start, number, checksum] = [0, 0, 0];
  for (const { bytes, isLast } of linesIn(chunks)) {
    const entry = parseJson(bytes, Infinity);
    if (++number === 1) checkVersion(entry, path);
    if (entry === undefined && isLast && number > 1) return;
    checksum = crc32(bytes.subarray(0, -TAIL_BYTES), checksum);
    if (!isJsonObject(entry) || entry.crc !== hex(checksum)) throw damaged(path, number);
    yield { entry: entry as unknown as Entry, start, end: start + bytes.length, checksum };
    start += bytes.length + 1;
  }
}

/** The last is what follows the last line feed, even if that is nothing. */
function* linesIn(chunks: Iterable<Buffer>): Generator<{ bytes: Buffer; isLast: boolean }, void> {
  const pieces: Buffer[] = [];
  for (const chunk of chunks) {
    let start = 0;
    for (let end = chunk.indexOf(LINE_FEED); end !== -1; end = chunk.indexOf(LINE_FEED, start)) {
      const piece = chunk.subarray(start, end);
      yield { bytes: pieces.length > 0 ? Buffer.concat([...pieces.splice(0), piece]) : piece, isLast: false };
      start = end + 1;
    }
    pieces.push(chunk.subarray(start));
  }
  yield { bytes: Buffer.concat(pieces), isLast: true };
}

export function damaged(path: string, line: number): TroupeError {
  return new TroupeError(
    'DAMAGED_JOURNAL',
    `${path} is damaged at line ${line}, so it is not used. Nothing was changed.`,
  );
}

function checkVersion(header: unknown, path: string): void {
  const version = isJsonObject(header) ? Number(header.version) : 0;
  if (!(version > JOURNAL_VERSION)) return;
  throw new TroupeError(
    'NEWER_JOURNAL',
    `${path} has format version ${version}, which is newer than this Troupe's ${JOURNAL_VERSION}. Upgrade Troupe. Nothing was changed.`,
  );
}

function tailOf(checksum: number): string {
  return `,"crc":"${hex(checksum)}"}`;
}

function hex(checksum: number): string {
  return checksum.toString(16).padStart(8, '0');
}
