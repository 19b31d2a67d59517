import { stripVTControlCharacters } from 'node:util';
import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { cut, fit, widthOf, wrap } from '../../src/cli/cells.ts';

const SEEDED = { seed: 9, numRuns: 300 };
const bold = (text) => `\x1b[1m${text}\x1b[22m`;
const PIECES = ['a', 'word', ' ', '日本', 'e\u0301', '👩‍👩‍👧', '👍🏽', '🇳🇴', '❤️', '1️⃣', '—', 'नमो', bold('two words')];
const texts = fc.array(fc.constantFrom(...PIECES), { maxLength: 30, size: 'max' }).map((pieces) => pieces.join(''));
const widths = fc.integer({ min: 8, max: 30 });
const letters = (text) => stripVTControlCharacters(text).replaceAll(' ', '');
const graphemes = (text) => [...new Intl.Segmenter().segment(letters(text))].map(({ segment }) => segment);

test('wrapped rows fit, and lose and split no character', () => {
  fc.assert(
    fc.property(texts, widths, (text, columns) => {
      const rows = wrap(text, columns);
      expect(Math.max(...rows.map((row) => stringWidth(row)))).toBeLessThanOrEqual(columns);
      expect(letters(rows.join(''))).toBe(letters(text));
      expect(rows.flatMap(graphemes)).toEqual(graphemes(text));
    }),
    SEEDED,
  );
});

test('a fitted text has just its width', () => {
  fc.assert(
    fc.property(texts, widths, (text, columns) => {
      expect(widthOf(text)).toBe(stringWidth(text));
      expect(stringWidth(fit(text, columns))).toBe(columns);
      expect(cut(text, columns) === text).toBe(stringWidth(text) <= columns);
    }),
    SEEDED,
  );
});

test('rows break at spaces, and each has its own styles', () => {
  expect(wrap('one two three\n\nfour', 10, '> ', '  ')).toEqual(['> one two', '  three', '  ', '  four']);
  expect(wrap(bold('one two three'), 8)).toEqual(['\x1b[1mone two\x1b[0m', bold('three')]);
  expect(cut(bold('one two'), 4)).toBe('\x1b[1mone…\x1b[0m');
});

test.each(['日\u200d', '😀\u0903\u200d', '\u0301'])('a long chain of %j is wrapped in a narrow window', (link) => {
  expect(wrap(link.repeat(100), 4).join('')).toBe(link.repeat(100));
});

test('a line of a million characters without a space is wrapped', () => {
  expect(wrap('日'.repeat(1_000_000), 80)).toHaveLength(25_000);
});
