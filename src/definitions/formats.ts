// The parsers load on first use, so that a project without such files does not pay for them.
import { readFileSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { isJsonObject, type JsonObject } from '../../machines/conversation.ts';
import { isTooDeep, MAX_JSON_DEPTH, TOO_DEEP } from '../json.ts';
import { type Entry, FileError } from './definition.ts';

const load = createRequire(import.meta.url);
const MAX_FILE_BYTES = 2 ** 20;

export const yaml = (): typeof import('yaml') => load('yaml');
export const jsonc = (): typeof import('jsonc-parser') => load('jsonc-parser');

/** A file of the user's, without its byte order mark and with "\n" for every line ending. */
export function readText(path: string): string {
  const stats = statSync(path);
  if (!stats.isFile() || stats.size > MAX_FILE_BYTES)
    throw new FileError('It must be a regular file of at most 1 MiB.');
  const text = new TextDecoder().decode(readFileSync(path));
  if (text.includes('\0')) throw new FileError('It is UTF-16 or binary. Save it as UTF-8.');
  return text.replace(/\r\n?/g, '\n');
}

/** Reads TOML, or else JSON with comments. No error quotes the file, which may hold a key. */
export function parseTable(text: string, path: string): JsonObject {
  const value = /\.toml$/i.test(path) ? parseToml(text) : parseJsonc(text);
  if (!isJsonObject(value)) throw new FileError('It must hold one JSON object.');
  if (isTooDeep(value)) throw tooDeep();
  return value;
}

export function tooDeep(line?: number): FileError {
  return new FileError(`It ${TOO_DEEP}.`, line);
}

/** `text` is the file that the table came from, and is searched for each key's line. */
export function entriesOf(table: JsonObject, text = ''): Entry[] {
  const lines = new Map<string, number>();
  for (const [index, line] of text.split('\n').entries()) {
    const key = /^[\s"[]*([\w-]+)/.exec(line)?.[1] ?? '';
    if (!lines.has(key)) lines.set(key, index + 1);
  }
  return Object.entries(table).map(([key, value]) => ({ key, value, line: lines.get(key) ?? 1 }));
}

function parseToml(text: string): unknown {
  const toml: typeof import('smol-toml') = load('smol-toml');
  try {
    return toml.parse(text, { maxDepth: MAX_JSON_DEPTH });
  } catch (error) {
    if (!(error instanceof toml.TomlError)) throw error;
    if (/^.*excessively nested/.test(error.message)) throw tooDeep(error.line);
    throw new FileError(`${error.message.split('\n')[0]}.`, error.line);
  }
}

function parseJsonc(text: string): unknown {
  checkJsoncDepth(text);
  const errors: import('jsonc-parser').ParseError[] = [];
  const value = jsonc().parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (!errors[0]) return value ?? {};
  const cause = jsonc()
    .printParseErrorCode(errors[0].error)
    .replace(/\B[A-Z]/g, ' $&')
    .toLowerCase();
  throw new FileError(`It is not valid JSON: ${cause}.`, text.slice(0, errors[0].offset).split('\n').length);
}

/** The parser is recursive, so this stops it before the stack overflows. */
function checkJsoncDepth(text: string): void {
  let depth = 0;
  const enter = (_offset: number, _length: number, linesBefore: number): void => {
    if (++depth > MAX_JSON_DEPTH) throw tooDeep(linesBefore + 1);
  };
  const leave = (): void => void depth--;
  jsonc().visit(text, { onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave });
}
