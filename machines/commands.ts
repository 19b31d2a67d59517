import { harmOf } from './harmless-commands.ts';
import type { ShellLine, ShellWord } from './shell-line.ts';
import { matchesWildcard, type Scope, strictest, type Verdict, verdictOf, verdictsIn } from './tool-filters.ts';

/** Programs that only run the rest of the line, each with the options that it may have. */
const WRAPPER =
  /^(?:timeout(?: -[sk] \w+| -[\w=-]+)* [\d.]+[smhd]?|nice(?: -n -?\d+| -\d+)?|nohup|stdbuf(?: -[ioe]\w+)+) /;

const GIT_OWN_OPTIONS = /^git(?: -[Cc] \S+| -\S+)+/;

/** A rule can spell out a whole line. Otherwise each command in the line must pass. */
export function verdictOnCommand(scopes: Scope[], line: ShellLine): Verdict {
  const onWhole = ({ exceptions }: Scope): Verdict | undefined =>
    exceptions.findLast(({ specifier }) => specifier.trim() === line.text.trim())?.verdict;
  const isSettled = (scope: Scope): boolean =>
    onWhole(scope) === 'allow' && scope.exceptions.every(({ verdict }) => verdict === 'allow');
  return strictest([
    ...scopes.flatMap((scope) => onWhole(scope) ?? []),
    verdictOnParts(
      scopes.filter((scope) => !isSettled(scope)),
      line,
    ),
  ]);
}

/** What cannot be told is judged as the worst that it could be. */
function verdictOnParts(scopes: Scope[], line: ShellLine): Verdict {
  if (line.isUnclear) return strictest(scopes.flatMap(verdictsIn));
  const mayRunItsWords = line.isIntricate || !line.commands.every(runsNothingElse);
  const onParts = line.commands.map((words) =>
    verdictOf(scopes, (specifier, verdict) =>
      verdict === 'allow' ? permits(specifier, words) : forbids(specifier, words, mayRunItsWords),
    ),
  );
  // A pattern vouches for a command, and not for where its output goes or what goes on around it.
  const goesBeyond = line.isIntricate || line.writes.length > 0;
  return strictest([...onParts, ...(goesBeyond ? scopes.map(({ otherwise }) => otherwise) : [])]);
}

function runsNothingElse(words: ShellWord[]): boolean {
  const texts = words.map(({ text }) => text);
  return words.every(({ isLiteral }) => isLiteral) && (!harmOf(texts) || /^git (?:add|commit) /.test(texts.join(' ')));
}

function permits(specifier: string, words: ShellWord[]): boolean {
  // A space inside a word must not pass for the end of one.
  let command = words.map(({ text }) => text.replaceAll(' ', '\u00a0')).join(' ');
  const pattern = specifier.replace(/"([^"]*)"|'([^']*)'/g, (_, double, single) =>
    (double ?? single).replaceAll(' ', '\u00a0'),
  );
  while (!matchesCommand(pattern, command)) {
    if (!WRAPPER.test(command)) return false;
    command = command.replace(WRAPPER, '');
  }
  return true;
}

/** A banned command is still that command after `env`, `xargs` or `sh -c`, with a folder before it, or a variable after it. */
function forbids(specifier: string, words: ShellWord[], mayRunItsWords: boolean): boolean {
  const pieces = words.flatMap(({ text, isLiteral }) =>
    text.split(/[\s;&|()`]+/).map((piece) => ({ piece, isLiteral })),
  );
  const pattern = specifier.replace(/["']/g, '');
  return pieces.slice(0, mayRunItsWords ? undefined : 1).some(({ piece }, index) => {
    const rest = pieces.slice(index + 1, index + 64);
    return [piece, piece.replace(/.*\//, '')].some((name) => {
      const command = [name, ...rest.map((each) => each.piece)].join(' ');
      return (
        [command, command.replace(GIT_OWN_OPTIONS, 'git')].some((form) => matchesCommand(pattern, form)) ||
        (rest[0]?.isLiteral === false && pattern.startsWith(`${name} `))
      );
    });
  });
}

/** `git diff:*` and `git diff *` both mean that command with or without arguments. */
function matchesCommand(specifier: string, command: string): boolean {
  const pattern = specifier.trim().replace(/:\*$/, ' *');
  return (
    matchesWildcard(pattern, command) || (pattern.endsWith(' *') && matchesWildcard(pattern.slice(0, -2), command))
  );
}
