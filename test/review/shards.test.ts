import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findQuote } from '../../src/review/quotes.ts';
import { charactersOf, shardsOf } from '../../src/review/shards.ts';
import { numbered } from './support.ts';

const file = (path, count) => ({ path, lines: numbered(count) });
const namesOf = (shards) => shards.map((shard) => shard.map(({ path }) => path));

test('every line is in exactly one shard, shards keep to their size, and the order of files does not matter', () => {
  const path = fc.array(fc.constantFrom('src', 'test', 'a', 'b', 'a.test', '.x'), { minLength: 1, maxLength: 3 });
  const lines = fc.array(fc.stringMatching(/^[ a-z]{0,60}$/), { minLength: 1, maxLength: 80, size: 'max' });
  const files = fc.uniqueArray(fc.record({ path: path.map((steps) => steps.join('/')), lines }), {
    selector: ({ path }) => path,
  });
  fc.assert(
    fc.property(files, (given) => {
      const shards = shardsOf(given, 900);
      for (const shard of shards) expect(charactersOf(shard)).toBeLessThanOrEqual(900);
      for (const { path, lines } of given) {
        const rows = shards
          .flat()
          .flatMap((part) => (part.path === path ? (part.text.match(/^ \d+\t.*$/gm) ?? []) : []));
        expect(rows).toEqual(lines.map((line, at) => ` ${at + 1}\t${line}`));
      }
      expect(shardsOf(given.toReversed(), 900)).toEqual(shards);
    }),
    { seed: 6, numRuns: 60 },
  );
});

test('a file stays with its tests and its header', () => {
  const paths = [
    'src/db/pool.ts',
    'test/db/pool.test.ts',
    'src/db/rows.c',
    'include/db/rows.h',
    'cart.py',
    'tests/test_cart.py',
  ];
  expect(
    namesOf(
      shardsOf(
        paths.map((path) => file(path, 30)),
        1000,
      ),
    ),
  ).toEqual([
    ['src/db/pool.ts', 'test/db/pool.test.ts'],
    ['include/db/rows.h', 'src/db/rows.c'],
    ['cart.py', 'tests/test_cart.py'],
  ]);
});

test('a large file is cut where a function starts', () => {
  const lines = numbered(20, 'function f').flatMap((head) => [head, '  a();', '', '  b();', '}', '']);
  const parts = shardsOf([{ path: 'a.js', lines }], 400).flat();
  expect(parts.length).toBeGreaterThan(3);
  for (const part of parts) expect(lines[part.lines[0] - 1]).toMatch(/^function/);
});

test('a line that is too long comes in stretches, with nothing lost', () => {
  const line = JSON.stringify(numbered(500, '😀'));
  const shards = shardsOf([{ path: 'a.json', lines: [line] }], 900);
  for (const shard of shards) expect(charactersOf(shard)).toBeLessThanOrEqual(900);
  const stretches = shards.flat().flatMap(({ text }) => text.match(/(?<=^ 1\t).*/gm));
  expect([stretches.join(''), stretches.every((text) => text.isWellFormed())]).toEqual([line, true]);
});

test('a file that grows, comes or goes changes few of the shards of 400 files', () => {
  const sizes = fc.sample(fc.integer({ min: 5, max: 150 }), { seed: 6, numRuns: 400 });
  const files = sizes.map((size, at) => file(`src/d${at % 3}/f${at}.js`, size));
  const texts = (list) => shardsOf(list, 12_000).map((shard) => JSON.stringify(shard));
  const before = new Set(texts(files));
  const changed = fc
    .sample(fc.nat(399), { seed: 6, numRuns: 12 })
    .flatMap((at) =>
      [
        files.with(at, file(files[at].path, sizes[at] + 40)),
        files.toSpliced(at, 1),
        [...files, file(`src/d0/f${at}x.js`, 50)],
      ].map((list) => texts(list).filter((text) => !before.has(text)).length),
    );
  expect(before.size).toBeGreaterThan(50);
  expect(Math.max(...changed)).toBeLessThanOrEqual(4);
  expect(changed.reduce((sum, count) => sum + count) / changed.length).toBeLessThan(1.5);
});

test('any run of lines is found from its quote, however it is indented or numbered', () => {
  const lines = numbered(50).flatMap((line, at) => (at % 7 === 0 ? [`  ${line}`, ''] : `\t${line}`));
  fc.assert(
    fc.property(fc.nat(lines.length - 6), fc.nat(4), fc.boolean(), fc.nat(99), (first, more, hasNumbers, near) => {
      fc.pre(lines[first] !== '' && lines[first + more] !== '');
      const quoted = lines.slice(first, first + more + 1);
      const quote = quoted.map((line, at) => (hasNumbers ? `+${first + at + 1}\t${line}` : line.trim())).join('\r\n');
      expect(findQuote({ lines }, quote, near)).toEqual([first + 1, first + more + 1]);
    }),
    { seed: 6 },
  );
});

test.each([
  ['the nearest of two places', 'save(user);', 5, [4, 4]],
  ['a part of a line', 'user.isAdmin', 9, [2, 2]],
  ['a short whole line', 'i++;', 1, [5, 5]],
  ['a removed line, where it was', 'checkAccess(user);', 1, [4, 4]],
  ['a numbered line', '2: if (user.isAdmin) {', 1, [2, 2]],
  ['a line as Grep shows it', 'src/a.js:5:i++;', 1, [5, 5]],
  ['a line in backticks', '`save(user);`', 1, [1, 1]],
  ['a line in a code block', '```js\n+ save(user);\n```', 4, [4, 4]],
  ['lines with others skipped', 'if (user.isAdmin) {\ni++;', 1, [2, 5]],
  ['lines around dots', 'if (user.isAdmin) {\n  ...\nsave(user);', 1, [2, 4]],
  ['nothing for a short fragment', 'user', 1, undefined],
  ['nothing for punctuation', '}', 3, undefined],
  ['nothing for code that is nearly there', 'save(users);', 1, undefined],
  ['nothing for lines in another order', 'save(user);\ni++;\nsave(user);', 1, undefined],
])('a quote gives %s', (_, quote, near, range) => {
  const lines = ['save(user);', 'if (user.isAdmin) {', '}', 'save(user);', 'i++;'];
  const change = { hunks: [{ start: 4, added: 0, removed: ['checkAccess(user);'] }] };
  expect(findQuote({ lines, change }, quote, near)).toEqual(range);
});
