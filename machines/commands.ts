import { matchesWildcard, type Scope, strictest, type Verdict, verdictOf, verdictsIn } from './tool-filters.ts';

/** A harmless redirection, a separator, or a word with nothing in it that the shell would run or substitute. */
const TOKEN =
  /[ \t]*(?:(?:2>&1|[12]?> ?\/dev\/null)(?![^\s;&|])|(?<separator>[;&|\n]+)|(?<word>(?!#)(?:[^\s;&|'"\\$`<>(){}]|'[^']*'|"[^"\\$`]*")+))/y;

/** The simple commands of a command line, each as its words; undefined if the line holds anything else. */
export function splitCommands(line: string): string[][] | undefined {
  const text = line.trim();
  const commands: string[][] = [[]];
  for (let position = 0; position < text.length; position = TOKEN.lastIndex) {
    TOKEN.lastIndex = position;
    const token = TOKEN.exec(text)?.groups;
    if (!token) return undefined;
    if (token.separator) commands.push([]);
    if (token.word) commands.at(-1)?.push(token.word.replace(/'([^']*)'|"([^"]*)"/g, '$1$2'));
  }
  return commands.filter((words) => words.length > 0);
}

/** Every part of a command line must pass. One that cannot be taken apart gets the worst that any part could. */
export function verdictOnCommand(scopes: Scope[], line: string): Verdict {
  const commands = splitCommands(line);
  if (!commands) return strictest(scopes.flatMap(verdictsIn));
  return strictest(
    commands.map((words) =>
      verdictOf(scopes, (specifier, verdict) =>
        (verdict === 'allow' ? [words.join(' ')] : disguisesOf(words)).some((text) => matchesCommand(specifier, text)),
      ),
    ),
  );
}

/** `git diff:*` and `git diff *` both mean that command with or without arguments. */
function matchesCommand(specifier: string, command: string): boolean {
  const pattern = specifier.trim().replace(/:\*$/, ' *');
  return (
    matchesWildcard(pattern, command) || (pattern.endsWith(' *') && matchesWildcard(pattern.slice(0, -2), command))
  );
}

/** A banned command is still that command after `env`, `xargs` or `sh -c`, or with a folder before its name. */
function disguisesOf(words: string[]): string[] {
  const pieces = words.flatMap((word) => word.split(/[\s;&|]+/));
  return pieces.flatMap((piece, index) => {
    const rest = pieces.slice(index + 1, index + 64);
    return [piece, piece.replace(/.*\//, '')].map((name) => [name, ...rest].join(' '));
  });
}
