import fc from 'fast-check';
import picomatch from 'picomatch';
import { expect, test } from 'vitest';
import { globMatcher } from '../../actors/glob-matcher.ts';
import { pathJudge } from '../../actors/scopes.ts';
import { faultInGlob } from '../../machines/globs.ts';
import { filesMatching } from '../../src/services/glob.ts';
import { folderWith } from '../support/scenario.ts';

const PIECES = String.raw`a b A é . / / * * ** **/ /** ? [ab] [!a] [^a] [[:alpha:]] {a,b} {,.a} {a..c} { } , ( ) | ! !( @( +( *( ?( !(a) !(*a) +(a|b) (?=a) + $ ^ " \ \* \b \d [ ]`;
const joined = (pieces, maxLength) =>
  fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength }).map((parts) => parts.join(''));

test('a glob gives the answers of picomatch', () => {
  const flag = fc.boolean();
  const options = fc.record({ dot: flag, nocase: flag, nonegate: flag, posix: flag });
  const paths = fc.array(joined([...'aaabbAÉ..///1(\n😀'], 6), { minLength: 30, maxLength: 30 });
  let matched = 0;
  fc.assert(
    fc.property(joined(PIECES.split(' '), 6), options, paths, (glob, options, some) => {
      fc.pre(!faultInGlob(glob));
      const all = [...some, glob, ''];
      const [ours, theirs] = [globMatcher([glob], options), picomatch(glob, options)];
      const expected = all.filter((path) => theirs(path));
      expect(all.filter(ours)).toEqual(expected);
      matched += expected.length - 1;
    }),
    { seed: 1, numRuns: 3000 },
  );
  expect(matched).toBeGreaterThan(2000);
});

test.each([
  ['*a*a*a*a*b', 'a'.repeat(250)],
  [`${'*a'.repeat(100)}*b`, 'a'.repeat(250)],
  [`${'**/*/'.repeat(12)}b`, `${'a/'.repeat(35)}a`],
  [`${'{a,a}'.repeat(60)}*b`, 'a'.repeat(250)],
])('glob %# comes to an answer, for a map and in a rule', async (glob, miss) => {
  const hit = `${miss.slice(0, -1)}b`;
  const cwd = folderWith({ [miss]: '', [hit]: '' });
  expect(await filesMatching(glob, { cwd })).toEqual([hit]);
  const judge = await pathJudge([{ otherwise: 'allow', exceptions: [{ specifier: glob, verdict: 'deny' }] }], cwd);
  expect([miss, hit].map((name) => judge(`${cwd}/${name}`))).toEqual(['allow', 'deny']);
});

test('groups may be nested up to their limit', async () => {
  const [cwd, nested] = [folderWith({ a: '' }), (depth) => `${'!('.repeat(depth)}a${')'.repeat(depth)}`];
  expect(await filesMatching(nested(100), { cwd })).toEqual(['a']);
  await expect(filesMatching(nested(101), { cwd })).rejects.toThrow('over 100 groups');
});
