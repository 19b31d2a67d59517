import { isJsonObject } from '../../machines/conversation.ts';
import { messageOf } from '../../machines/text.ts';
import { type Entry, FileError } from './definition.ts';
import { entriesOf, yaml } from './formats.ts';

export interface FrontMatter {
  /** One list for each definition. There are several only when the header is itself a list. */
  headers: Entry[][];
  body: string;
  bodyLine: number;
  /** Set when the header is not valid YAML. */
  invalidAt?: number;
}

/** How the keys of an invalid header are told from its text. `limit` keys count even when they are indented. */
export type KeyKind = (key: string) => 'text' | 'limit' | 'other' | undefined;

const OPENING = /^-{3,}\s*(?:ya?ml)?\s*$/i;
const CLOSING = /^-{3,}\s*$/;
const KEY = /^(\s*)["']?([A-Za-z][\w-]*)["']?[ \t]*:(.*)$/;
const MAX_HEADER_CHARACTERS = 64 * 1024;
const MAX_ALIASES = 100;

/** Undefined when the text has no header. */
export function readFrontMatter(text: string, kindOf: KeyKind): FrontMatter | undefined {
  const lines = text.split('\n');
  const opening = lines.findIndex((line) => line.trim());
  if (!OPENING.test(lines[opening]?.trim() ?? '')) return undefined;
  const closing = lines.findIndex((line, index) => index > opening && CLOSING.test(line));
  if (closing === -1) throw new FileError('The header is never closed. End it with a "---" line.', opening + 1);
  // Padded, so that line numbers are the file's. Tabs and no-break spaces are meant as spaces.
  const header = lines
    .slice(0, closing)
    .map((line, index) =>
      index > opening ? line.replaceAll('\u00a0', ' ').replace(/^\t+/, (tabs) => '  '.repeat(tabs.length)) : '',
    );
  const source = header.join('\n');
  if (source.length > MAX_HEADER_CHARACTERS)
    throw new FileError('The header is over the limit of 64 KiB.', opening + 1);
  const body = lines
    .slice(closing + 1)
    .join('\n')
    .trim();
  const bodyLine = closing + 2;

  const { value, invalidAt } = parseYaml(source);
  const tables = [value ?? {}].flat();
  if (invalidAt === undefined && tables.length > 0 && tables.every(isJsonObject)) {
    return { headers: tables.map((table) => entriesOf(table, source)), body, bodyLine };
  }
  return { headers: [readByKeys(header, kindOf)], body, bodyLine, invalidAt: invalidAt ?? opening + 2 };
}

function parseYaml(source: string): { value?: unknown; invalidAt?: number } {
  const document = yaml().parseDocument(source, { logLevel: 'silent', merge: true });
  if (document.errors[0]) return { invalidAt: document.errors[0].linePos?.[0].line ?? 1 };
  try {
    const value: unknown = document.toJS({ maxAliasCount: MAX_ALIASES });
    // An alias inside its own anchor makes a cycle, which this throws on.
    JSON.stringify(value);
    return { value };
  } catch (error) {
    if (/Excessive alias/.test(messageOf(error)))
      throw new FileError(`The header has over ${MAX_ALIASES} YAML aliases.`);
    return { invalidAt: 1 };
  }
}

/** The one rule for invalid YAML: cut at each known key, read each piece as YAML if it is, and else as plain text. */
function readByKeys(header: string[], kindOf: KeyKind): Entry[] {
  const margin = header.find((line) => KEY.test(line))?.search(/\S/) ?? 0;
  const pieces: { key: string; line: number; lines: string[] }[] = [];
  for (const [index, line] of header.entries()) {
    const [, indent = '', key = '', rest = ''] = KEY.exec(line) ?? [];
    const current = pieces.at(-1);
    // A key whose value starts on its own line has no keys under it, so an indented limit there is a slip.
    const isSlip = kindOf(key) === 'limit' && !/^\s*(?:[|>].{0,2})?\s*$/.test(current?.lines[0] ?? 'none');
    if (kindOf(key) && (indent.length <= margin || isSlip)) pieces.push({ key, line: index + 1, lines: [rest] });
    else current?.lines.push(line.replace(new RegExp(`^ {0,${margin}}`), ''));
  }
  return pieces.map(({ key, line, lines }) => ({ key, line, value: readPiece(lines, kindOf(key) === 'text') }));
}

function readPiece(lines: string[], isText: boolean): unknown {
  // Only text runs on over a line such as "user: …". After any other value, that is a key that nobody knows.
  const end = lines.findIndex((line, index) => index > 0 && /^[A-Za-z][\w -]*:/.test(line));
  const own = isText || end === -1 ? lines : lines.slice(0, end);
  const { value: table } = parseYaml(`value: ${own.join('\n')}`);
  if (isJsonObject(table) && Object.keys(table).length === 1 && (!isText || typeof table.value === 'string')) {
    return table.value;
  }
  const text = own.join('\n').trim();
  return isText ? text.replace(/^[|>][+-]?\n\s*/, '').replace(/^(["'])([\s\S]*)\1$/, '$2') : text;
}
