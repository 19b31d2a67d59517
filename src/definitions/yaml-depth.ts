// Composing YAML is recursive, and a stack that overflows there can abort the process. So depth is measured first.
import type { CST } from 'yaml';
import { MAX_JSON_DEPTH } from '../json.ts';
import { yaml } from './formats.ts';

export interface Overflow {
  line: number;
  /** The levels come from colons in running text, as in "a: b: c", which is not valid YAML at any length. */
  isProse: boolean;
}

/** Each level needs one of these. */
const OPENER = /[[{]|[-?:](?!\S)/g;

/** Where YAML first goes deeper than the limit, if it does. */
export function overflowIn(source: string): Overflow | undefined {
  if ((source.match(OPENER)?.length ?? 0) <= MAX_JSON_DEPTH) return undefined;
  const { CST, Lexer, Parser } = yaml();
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(source)) {
    Array.from(parser.next(lexeme));
    if (parser.stack.length <= MAX_JSON_DEPTH) continue;
    const open = parser.stack.filter(CST.isCollection);
    if (open.length > MAX_JSON_DEPTH)
      return { line: source.slice(0, parser.offset).split('\n').length, isProse: hasUnindentedMap(open) };
  }
  return undefined;
}

function hasUnindentedMap(open: CST.Token[]): boolean {
  const indents = open.flatMap((token) => (token.type === 'block-map' ? token.indent : []));
  return new Set(indents).size < indents.length;
}
