// A journal is JSON, one entry a line. Each line ends with a checksum of itself and all before it.
import { crc32 } from 'node:zlib';
import { isJsonObject } from '../../machines/conversation.ts';
import { TroupeError } from '../errors.ts';
import { parseJson } from '../gateway/wire.ts';
import { type Entry, JOURNAL_VERSION } from './entries.ts';

export interface Line {
  entry: Entry;
  /** In bytes, without the line feed. */
  start: number;
  end: number;
  checksum: number;
}

const BLANK_TAIL = ',"crc":"00000000"}';
const DIGITS_AT = ',"crc":"'.length;
const LINE_FEED = 10;

export function encodeLine(json: string, previous: number): { bytes: Buffer; checksum: number } {
  const bytes = Buffer.from(`${json.slice(0, -1)}${BLANK_TAIL}\n`);
  const tailAt = bytes.length - 1 - BLANK_TAIL.length;
  const checksum = crc32(bytes.subarray(0, tailAt), previous);
  bytes.write(hex(checksum), tailAt + DIGITS_AT, 'latin1');
  return { bytes, checksum };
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
    checksum = crc32(bytes.subarray(start, Math.max(start, end - BLANK_TAIL.length)), checksum);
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

function hex(checksum: number): string {
  return checksum.toString(16).padStart(8, '0');
}
