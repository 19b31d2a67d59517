import { isJsonObject } from '../../machines/conversation.ts';
import { messageOf } from '../../machines/text.ts';
import { isTooDeep } from '../json.ts';
import { type Entry, FileError } from './definition.ts';
import { entriesOf, tooDeep, yaml } from './formats.ts';
import { overflowIn } from './yaml-depth.ts';

interface FrontMatter {
  /** One list for each definition. There are several only when the header is itself a list. */
  headers: Entry[][];
  body: string;
  bodyLine: number;
  /** Set when the header is not valid YAML. */
  invalidAt?: number;
}

/** A `guarded` key is a restriction that is worth looking for in any shape. A `table` has keys of its own under it. */
export type KeyKind = (key: string) => 'guarded' | 'text' | 'table' | 'other' | undefined;

const OPENING = /^\s*-{3,}[^\S\n]*(?:ya?ml[^\S\n]*)?(?=\n|$)/i;
const CLOSING = /\n-{3,}[^\S\n]*(?=\n|$)/g;
const LOOSE_CLOSING = /\n[^\S\n]*(?:-{3,}|\.{3})[^\S\n]*(?=\n|$)/;
const KEY = /^(\s*)["']?([A-Za-z][\w-]*)["']?[ \t]*:(.*)$/;
/** As in "- **allowed tools** = Read", or "tools Read". */
const LOOSE_KEY = /^\s*[-*]*\s*\**([A-Za-z]+(?:[-_ ][A-Za-z]+)?)\**\s*[:：=](.*)$|^(tools|disallowedTools)\b(.*)$/;
const MAX_HEADER_CHARACTERS = 64 * 1024;
const MAX_ALIASES = 100;

/** Undefined when the text has no header. */
export function readFrontMatter(text: string, kindOf: KeyKind): FrontMatter | undefined {
  const opening = OPENING.exec(text)?.[0];
  if (opening === undefined) return undefined;
  const openingLine = opening.split('\n').length;
  const rest = text.slice(opening.length);
  const closing = closingOf(rest, kindOf);
  if (!closing) throw new FileError('The header is never closed. End it with a "---" line.', openingLine);
  if (closing.index > MAX_HEADER_CHARACTERS)
    throw new FileError('The header is over the limit of 64 KiB.', openingLine);
  // Padded, so that line numbers are the file's. Tabs and no-break spaces are meant as spaces.
  const source = ('\n'.repeat(openingLine - 1) + rest.slice(0, closing.index))
    .replaceAll('\u00a0', ' ')
    .replace(/(?<=\n)\t+/g, (tabs) => '  '.repeat(tabs.length));
  const header = source.split('\n');
  const body = rest.slice(closing.index + closing[0].length).trim();
  const bodyLine = header.length + 2;

  const { value, invalidAt } = parseYaml(source);
  const tables = [value ?? {}].flat();
  if (invalidAt === undefined && tables.length > 0 && tables.every(isJsonObject)) {
    return { headers: tables.map((table) => entriesOf(table, source)), body, bodyLine };
  }
  return { headers: [readByKeys(header, kindOf)], body, bodyLine, invalidAt: invalidAt ?? openingLine + 1 };
}

/** `rest` is what follows the opening. */
function closingOf(rest: string, kindOf: KeyKind): RegExpExecArray | null {
  const [first, second] = rest.matchAll(CLOSING);
  if (!first) return LOOSE_CLOSING.exec(rest);
  // A rule inside a description is not the header's end, if restrictions follow it and then the real end.
  const between = rest.slice(first.index, (second ?? first).index);
  const isGuarded = (line: string): boolean => /^[a-z]/.test(line) && kindOf(KEY.exec(line)?.[2] ?? '') === 'guarded';
  return second && !/\n(?:#|```)/.test(between) && between.split('\n').some(isGuarded) ? second : first;
}

function parseYaml(source: string, firstLine = 1): { value?: unknown; invalidAt?: number } {
  const overflow = overflowIn(source);
  if (overflow?.isProse) return { invalidAt: overflow.line };
  if (overflow) throw tooDeep(firstLine + overflow.line - 1);
  const composed = compose(source);
  // Aliases add levels that the text does not show.
  if (isTooDeep(composed.value)) throw tooDeep(firstLine);
  return composed;
}

function compose(source: string): { value?: unknown; invalidAt?: number } {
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
    if (error instanceof RangeError) throw tooDeep();
    return { invalidAt: 1 };
  }
}

/** The one rule for invalid YAML: cut at each known key, read each piece as YAML if it is, and else as plain text. */
function readByKeys(header: string[], kindOf: KeyKind): Entry[] {
  const margin = header.find((line) => KEY.test(line))?.search(/\S/) ?? 0;
  const pieces: { key: string; line: number; lines: string[] }[] = [];
  const plainKeys = new Set(header.map((line) => /^[a-z][\w-]*(?=:)/.exec(line)?.[0]));
  for (const [index, line] of header.entries()) {
    const current = pieces.at(-1);
    const start = startOfPiece(line, margin, kindOf, current && kindOf(current.key));
    // Among lower-case keys, "Name: Alice" or "Steps:" in a description is part of it.
    const isProse =
      start && current && kindOf(current.key) === 'text' && /^[a-z]/.test(current.key) && /^[A-Z]/.test(start.key);
    if (start && !(isProse && (kindOf(start.key) !== 'guarded' || plainKeys.has(start.key.toLowerCase())))) {
      pieces.push({ key: start.key, line: index + 1, lines: [start.rest] });
    } else current?.lines.push(line.replace(new RegExp(`^ {0,${margin}}`), ''));
  }
  return pieces.map(({ key, line, lines }) => ({ key, line, value: readPiece(lines, line, kindOf(key) === 'text') }));
}

function startOfPiece(
  line: string,
  margin: number,
  kindOf: KeyKind,
  under: ReturnType<KeyKind>,
): { key: string; rest: string } | undefined {
  const [, indent = '', key = '', rest = ''] = KEY.exec(line) ?? [];
  if (kindOf(key) && indent.length <= margin) return { key, rest };
  const [looseKey = '', looseRest = ''] =
    LOOSE_KEY.exec(line)
      ?.slice(1)
      .filter((part) => part !== undefined) ?? [];
  const isNested = under === 'table' && line.search(/\S/) > margin;
  return kindOf(looseKey) === 'guarded' && !isNested ? { key: looseKey, rest: looseRest } : undefined;
}

function readPiece(lines: string[], firstLine: number, isText: boolean): unknown {
  // Only text runs on over a line such as "user: …". After any other value, that is a key that nobody knows.
  const end = lines.findIndex((line, index) => index > 0 && /^[A-Za-z][\w -]*:/.test(line));
  const own = isText || end === -1 ? lines : lines.slice(0, end);
  const { value: table } = parseYaml(`value: ${own.join('\n')}`, firstLine);
  if (isJsonObject(table) && Object.keys(table).length === 1 && (!isText || typeof table.value === 'string')) {
    return table.value;
  }
  const text = own.join('\n').trim();
  return isText ? text.replace(/^[|>][+-]?\n\s*/, '').replace(/^(["'])([\s\S]*)\1$/, '$2') : text;
}
