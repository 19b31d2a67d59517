import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitCommands, verdictOnCommand } from '../../machines/commands.ts';
import { matchesWildcard, scopesOf } from '../../machines/tool-filters.ts';

const bash = (specifier, verdict) => ({ tool: 'Bash', specifier, verdict });
const onlyDiff = scopesOf([[bash(undefined, 'deny'), bash('git diff:*', 'allow'), bash('wc -l', 'allow')]], 'Bash');
const neverRemove = scopesOf([[bash('rm *', 'deny')]], 'Bash');

test.each(['git diff', 'git  diff HEAD~1 -- "a b"', "git diff 'a;b' 2>&1 | wc -l", 'git diff 2>/dev/null'])(
  'only git diff: %j passes',
  (line) => {
    expect(verdictOnCommand(onlyDiff, line)).toBe('allow');
  },
);

test.each([
  'git difftool',
  'git diff; rm x',
  'git diff\nrm x',
  'git diff & rm x',
  'git diff $(rm x)',
  'git diff "`rm x`"',
  'git diff > x',
  'git diff <(rm x)',
  "git diff #'\nrm x\n#'",
  'git diff \\"; rm x; \\"',
  'git diff | wc -l x',
  'PAGER=rm git diff',
])('only git diff: %j is denied', (line) => {
  expect(verdictOnCommand(onlyDiff, line)).toBe('deny');
});

test.each(['rm x', 'ls && rm x', '/bin/rm x', '"r"m x', 'env rm x', 'sh -c "ls;rm x"', '$(echo rm) x', '\\rm x'])(
  'never rm: %j is denied',
  (line) => {
    expect([verdictOnCommand(neverRemove, line), verdictOnCommand(neverRemove, 'ls form')]).toEqual(['deny', 'allow']);
  },
);

test('bash runs no command that the splitter did not see', () => {
  const piece = fc.constantFrom('a', 'b', ' ', ' ', ';', '\n', '&&', '|', '"', "'", '#', '\\', '$', '(', ')', '`');
  const lines = fc
    .sample(fc.string({ unit: piece, minLength: 2, maxLength: 9 }), { seed: 1, numRuns: 3000 })
    .filter(splitCommands);
  const script = `command_not_found_handle() { printf '%s\\0' "$1" >&3; }; PATH=/none
    for line; do (eval "$line") 3>&1 >/dev/null 2>&1; printf '\\1'; done`;
  const ran = execFileSync('bash', ['--norc', '-c', script, 'bash', ...lines], {
    encoding: 'utf8',
    env: { PATH: process.env.PATH },
  }).split('\u0001');
  expect(lines.length).toBeGreaterThan(100);
  for (const [index, line] of lines.entries()) {
    expect(splitCommands(line).map(([name]) => name)).toEqual(
      expect.arrayContaining(ran[index].split('\0').slice(0, -1)),
    );
  }
});

test('wildcards match as their regular expression would', () => {
  const text = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
  const property = fc.property(text('a', 'b', '*'), text('a', 'b'), (pattern, subject) => {
    return matchesWildcard(pattern, subject) === new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(subject);
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});
