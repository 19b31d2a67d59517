// A journal is JSON, one entry a line. Each line ends with a checksum of itself and all before it.
import { crc32 } from 'node:zlib';
import { isJsonObject } from '../../machines/conversation.ts';
import { TroupeError } from '../errors.ts';
import type { Bytes } from '../gateway/bytes.ts';
import { parseJson } from '../gateway/wire.ts';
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
export function* decodeLines(bytes: Buffer, path: string): Generator<Line, void> {
  let checksum = 0;
  for (let start = 0, number = 1; start < bytes.length || number === 1; number++) {
    const found = bytes.indexOf(LINE_FEED, start);
    const end = found === -1 ? bytes.length : found;
    const entry = parseJson(bytes.toString('utf8', start, end));
    if (number === 1) checkVersion(entry, path);
    if (entry === undefined && found === -1 && number > 1) return;
    checksum = crc32(bytes.subarray(start, Math.max(start, end - TAIL_BYTES)), checksum);
    if (!isJsonObject(entry) || entry.crc !== hex(checksum)) throw damaged(path, number);
    yield { entry: entry as unknown as Entry, start, end, checksum };
    start = end + 1;
  }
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
