import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { verdictOnCommand } from '../../machines/commands.ts';
import { harmIn } from '../../machines/harmless-commands.ts';
import { parseShellLine } from '../../machines/shell-line.ts';
import { matchesWildcard, scopesOf } from '../../machines/tool-filters.ts';

const bash = (specifier, verdict) => ({ tool: 'Bash', specifier, verdict });
const onlyDiff = scopesOf([[bash(undefined, 'deny'), bash('git diff:*', 'allow'), bash('wc -l', 'allow')]], 'Bash');
const neverRemove = scopesOf([[bash('rm *', 'deny')]], 'Bash');

test.each(['git diff', 'git  diff HEAD~1 -- "a b"', "git diff 'a;b' 2>&1 | wc -l", 'git diff 2>/dev/null'])(
  'only git diff: %j passes',
  async (line) => {
    expect(verdictOnCommand(onlyDiff, await parseShellLine(line))).toBe('allow');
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
])('only git diff: %j is denied', async (line) => {
  expect(verdictOnCommand(onlyDiff, await parseShellLine(line))).toBe('deny');
});

test.each(['rm x', 'ls && rm x', '/bin/rm x', '"r"m x', 'env rm x', 'sh -c "ls;rm x"', '$(echo rm) x', '\\rm x'])(
  'never rm: %j is denied',
  async (line) => {
    expect([
      verdictOnCommand(neverRemove, await parseShellLine(line)),
      verdictOnCommand(neverRemove, await parseShellLine('ls form')),
    ]).toEqual(['deny', 'allow']);
  },
);

test('bash runs no command that the parser did not see', async () => {
  const piece = fc.constantFrom('a', 'b', ' ', ' ', ';', '\n', '&&', '|', '"', "'", '#', '\\', '$', '(', ')', '`');
  const samples = fc.sample(fc.string({ unit: piece, minLength: 2, maxLength: 9 }), { seed: 1, numRuns: 2000 });
  const parsed = await Promise.all(samples.map(async (text) => ({ text, ...(await parseShellLine(text)) })));
  const lines = parsed.filter(({ isUnclear, isIntricate }) => !isUnclear && !isIntricate);
  const script = `command_not_found_handle() { printf '%s\\0' "$1" >&3; }; PATH=/none
    for line; do (eval "$line"; wait) 3>&1 >/dev/null 2>&1; printf '\\1'; done`;
  const ran = execFileSync('bash', ['--norc', '-c', script, 'bash', ...lines.map(({ text }) => text)], {
    encoding: 'utf8',
    env: { PATH: process.env.PATH },
  }).split('\u0001');
  expect(lines.length).toBeGreaterThan(100);
  for (const [index, { text, commands }] of lines.entries()) {
    expect(
      commands.map(([name]) => name.text),
      JSON.stringify(text),
    ).toEqual(expect.arrayContaining(ran[index].split('\0').slice(0, -1)));
  }
});

test('wildcards match as their regular expression would', () => {
  const text = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
  const property = fc.property(text('a', 'b', '*'), text('a', 'b'), (pattern, subject) => {
    return matchesWildcard(pattern, subject) === new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(subject);
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});

test.each([
  'cat a | head -n 5',
  'git --no-pager diff HEAD~1 -- a',
  "rg -n 'a|b' src 2>&1",
  "sed -n '5,9p' a",
  'ls -la && wc -l < a',
])('without a sandbox, %j is known to only read', async (line) => {
  expect(harmIn(await parseShellLine(line))).toBeUndefined();
});

test.each([
  'cat a > b',
  'cat a | tee b',
  'sed -i s/a/b/ a',
  "sed -n 'w b' a",
  './run.sh',
  'git commit -m x',
  'git -c core.pager=x log',
  'git diff --outp=b',
  'sort -uo b a',
  'find . -delete',
  'rg --pre sh x',
  'cat $(rm a)',
  'cat ~/a',
  'A=b cat a',
  'for a in b; do cat a; done',
  'cat "a',
])('without a sandbox, %j is not', async (line) => {
  expect(harmIn(await parseShellLine(line))).toBeTypeOf('string');
});

test.each([
  ['rm:*', 'rg rm src', 'allow'],
  ['rm:*', 'git commit -m "do not rm it"', 'allow'],
  ['rm:*', 'echo rm x | sh', 'deny'],
  ['rm:*', 'find . -exec rm {} +', 'deny'],
  ['git push:*', 'git -C . --no-pager push', 'deny'],
  ['echo a && echo b', 'echo a && echo b', 'deny'],
])('under a ban on %j, %j gets %s', async (ban, line, verdict) => {
  expect(verdictOnCommand(scopesOf([[bash(ban, 'deny')]], 'Bash'), await parseShellLine(line))).toBe(verdict);
});
