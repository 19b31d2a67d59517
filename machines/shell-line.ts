/** What a command line would do, as far as its text tells. */
export interface ShellLine {
  text: string;
  /** Every simple command, at any depth, with any assignments as its first words. */
  commands: ShellWord[][];
  /** The targets of redirections. */
  reads: ShellWord[];
  writes: ShellWord[];
  /** It has loops, functions or arithmetic, through which a known command can be made to do anything. */
  isIntricate: boolean;
  /** There is no telling which programs it runs. */
  isUnclear: boolean;
}

export interface ShellWord {
  /** Without quotes. */
  text: string;
  /** False when the shell would expand it. */
  isLiteral: boolean;
}

type Node = { type?: string; [field: string]: unknown };
type WordNode = { text: string; value: string; parts?: Node[] };

const QUOTING = ['Literal', 'SingleQuoted', 'DoubleQuoted'];
const PLAIN = new Set([
  ...QUOTING,
  ...[
    'Script',
    'Statement',
    'Command',
    'Word',
    'Pipeline',
    'AndOr',
    'Subshell',
    'BraceGroup',
    'CompoundList',
    'Redirected',
  ],
  ...[
    'Redirect',
    'FileDescriptor',
    'HereString',
    'HereDoc',
    'HereDocDelimiter',
    'HereDocBody',
    'Time',
    'Negation',
    'If',
    'Elif',
  ],
  ...[
    'Glob',
    'SimpleExpansion',
    'CommandExpansion',
    'ProcessSubstitution',
    'BraceExpansion',
    'AnsiCQuoted',
    'Assignment',
  ],
]);

export async function parseShellLine(text: string): Promise<ShellLine> {
  const { parse } = await import('unbash');
  const line: ShellLine = { text, commands: [], reads: [], writes: [], isIntricate: false, isUnclear: false };
  // The parser fills in much of its tree on demand, and serialising is what makes it do so.
  visit(JSON.parse(JSON.stringify(parse(text))), line);
  return line;
}

function visit(value: unknown, line: ShellLine): void {
  if (typeof value !== 'object' || value === null) return;
  const node = value as Node;
  if (Array.isArray(node.errors) && node.errors.length > 0) line.isUnclear = true;
  if (node.type && !PLAIN.has(node.type) && !isPlainParameter(node)) line.isIntricate = true;
  if (node.type === 'Command') addCommand(node, line);
  if (node.type === 'Redirect') addRedirect(node, line);
  for (const child of Object.values(node)) visit(child, line);
}

function isPlainParameter({ type, operation, index, prefix }: Node): boolean {
  return type === 'ParameterExpansion' && !operation && !index && !prefix;
}

function addCommand({ name, prefix, suffix }: Node, line: ShellLine): void {
  const parts = [prefix, name ?? [], suffix].flat() as Node[];
  const words = parts.filter(({ type }) => type === 'Word' || type === 'Assignment').map(wordOf);
  if (name && !wordOf(name as Node).isLiteral) line.isUnclear = true;
  if (words.length > 0) line.commands.push(words);
}

function addRedirect({ operator, target }: Node, line: ShellLine): void {
  const word = target ? wordOf(target as Node) : { text: '', isLiteral: false };
  const isDescriptor = (operator === '>&' || operator === '<&') && /^(?:\d+|-)$/.test(word.text);
  if (word.isLiteral && (isDescriptor || word.text === '/dev/null')) return;
  (operator === '<' ? line.reads : line.writes).push(word);
}

function wordOf(node: Node): ShellWord {
  const { text, value, parts } = node as WordNode;
  if (node.type === 'Assignment') return { text, isLiteral: false };
  const isQuoting = (part: Node): boolean =>
    QUOTING.includes(part.type ?? '') && ((part.parts ?? []) as Node[]).every(isQuoting);
  return { text: value, isLiteral: !/^~|^\w+=~/.test(text) && (parts ?? []).every(isQuoting) };
}
