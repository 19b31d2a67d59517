import fc from 'fast-check';
import picomatch from 'picomatch';
import { expect, test } from 'vitest';
import { callTools, folderWith } from '../support/scenario.ts';

const files = {
  '.gitignore': 'dist/\n*.log\n',
  '.git/config': 'needle',
  '.github/ci.yml': 'on: push',
  'dist/out.ts': 'needle',
  'src/b.ts': 'hay\r\nneedle\r\nhay\r\n',
  'src/deep/naïve name.ts': 'NEEDLE --flag',
  'src/notes.md': 'needle needle\nneedle',
  'src/run.log': 'needle',
};
const search = async (tool, inputs, cwd = folderWith(files)) =>
  (await callTools([inputs.map((input) => [tool, input])], { cwd })).results[0];

test('Glob lists matches in order, and no pattern overrides .gitignore', async () => {
  const cwd = folderWith(files);
  const patterns = ['**/*.ts', '*.ts', 'src/*', '*.log', '**/*.{yml,md}', `${cwd}/src/*.ts`, './src/*.md'];
  const inputs = [
    ...patterns.map((pattern) => ({ pattern })),
    { pattern: '*', path: 'src' },
    { pattern: '../*.md', path: 'src/deep' },
  ];
  expect(await search('Glob', inputs, cwd)).toEqual([
    'src/b.ts\nsrc/deep/naïve name.ts',
    'src/b.ts\nsrc/deep/naïve name.ts',
    'src/b.ts\nsrc/notes.md',
    'No matches.',
    '.github/ci.yml\nsrc/notes.md',
    'src/b.ts',
    'src/notes.md',
    'src/b.ts\nsrc/deep/naïve name.ts\nsrc/notes.md',
    'src/notes.md',
  ]);
});

test('Grep has its usual modes and options, and honours .gitignore', async () => {
  expect(
    await search('Grep', [
      { pattern: 'needle' },
      { pattern: 'needle', '-i': true, glob: '*.{ts,log}' },
      { pattern: 'needle', glob: '!*.ts', output_mode: 'count' },
      { pattern: '^needle$', type: 'ts', output_mode: 'content', '-C': 1 },
      { pattern: 'needle', path: 'src/notes.md', output_mode: 'content', offset: 1 },
      { pattern: 'needle.needle', multiline: true },
      { pattern: '--flag' },
      { pattern: 'needle', head_limit: 1 },
    ]),
  ).toEqual([
    'src/b.ts\nsrc/notes.md',
    'src/b.ts\nsrc/deep/naïve name.ts',
    'src/notes.md:2',
    'src/b.ts:1-hay\nsrc/b.ts:2:needle\nsrc/b.ts:3-hay',
    'src/notes.md:2:needle',
    'src/notes.md',
    'src/deep/naïve name.ts',
    'src/b.ts\n[1 more not shown. Narrow the pattern or the path.]',
  ]);
});

test('a bad pattern or path is an error, and long output is capped', async () => {
  const cwd = folderWith({ many: `needle ${'x'.repeat(400)}\n`.repeat(1000) });
  const inputs = [
    { pattern: '(' },
    { pattern: 'a', path: 'nowhere' },
    { pattern: 'needle', output_mode: 'content', head_limit: 0 },
  ];
  const [pattern, path, long] = await search('Grep', inputs, cwd);
  expect(pattern).toMatch(/^Error: .*regex parse error/);
  expect(path).toMatch(/^Error: .*nowhere does not exist/);
  expect(long.length).toBeLessThan(31_000);
  expect(long).toMatch(/\d+ more not shown/);
});

test('"No matches." is never said of something that matches', async () => {
  const cwd = folderWith({ 'app/(g)/[id]/page.tsx': 'needle', 'a.ts': 'needle', binary: 'needle\0' });
  expect(await search('Glob', [{ pattern: 'app/(g)/[id]/*.tsx' }], cwd)).toEqual(['app/(g)/[id]/page.tsx']);
  const options = [
    { glob: '*.ts,*.tsx' },
    { glob: '*.ts *.tsx' },
    { path: 'binary', output_mode: 'content' },
    { offset: 5 },
  ];
  expect(
    await search(
      'Grep',
      options.map((option) => ({ pattern: 'needle', ...option })),
      cwd,
    ),
  ).toEqual([
    'a.ts\napp/(g)/[id]/page.tsx',
    'a.ts\napp/(g)/[id]/page.tsx',
    expect.stringContaining('matches, but is binary'),
    expect.stringContaining('Use a lower offset'),
  ]);
});

test('Glob finds just what its pattern matches, though ripgrep is told to skip some names', async () => {
  const paths = ['.a', '.a.b/a', 'a/.b', 'a/a.b', 'a/b/ab', 'ab', 'b.a', 'b/a'];
  const step = fc.string({
    unit: fc.constantFrom('a', 'b', '*', '*', '.a', '.b', '{a,b}'),
    minLength: 1,
    maxLength: 2,
  });
  const patterns = fc
    .sample(fc.array(step, { minLength: 1, maxLength: 2 }), { seed: 1, numRuns: 60 })
    .map((steps) => steps.join('/'));
  const matching = (pattern) =>
    paths.filter((path) => picomatch.isMatch(path, pattern.includes('/') ? pattern : `**/${pattern}`, { dot: true }));
  const cwd = folderWith(Object.fromEntries(paths.map((path) => [path, ''])));
  expect(
    await search(
      'Glob',
      patterns.map((pattern) => ({ pattern })),
      cwd,
    ),
  ).toEqual(patterns.map((pattern) => matching(pattern).join('\n') || 'No matches.'));
});
