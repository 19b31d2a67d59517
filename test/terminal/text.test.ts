import { stripVTControlCharacters } from 'node:util';
import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { LineEditor } from '../../src/terminal/line-editor.ts';
import { MarkdownStream, markdownRows } from '../../src/terminal/markdown.ts';

const SEEDED = { seed: 8, numRuns: 200 };
const pieces = (...choices) => fc.array(fc.constantFrom(...choices), { maxLength: 60, size: 'max' });
const CHARACTERS = ['a', ' ', '日', '👩‍👩‍👧', 'e\u0301', '\n', '\t'];
const KEYS = [
  'left',
  'right',
  'up',
  'down',
  'home',
  'end',
  'backspace',
  'delete',
  'ctrl-w',
  'ctrl-k',
  'ctrl-y',
  'alt-f',
];

test('the editor never splits a character, and its cursor is always on a row that fits', () => {
  fc.assert(
    fc.property(pieces(...CHARACTERS, ...CHARACTERS, ...KEYS), fc.integer({ min: 6, max: 20 }), (keys, columns) => {
      const editor = new LineEditor();
      for (const key of keys) {
        editor.press(KEYS.includes(key) ? { name: key, text: '' } : { name: 'text', text: key });
        const rows = editor.draw(columns, 3);
        expect(Math.max(...rows.map((row) => stringWidth(row)))).toBeLessThanOrEqual(columns);
        expect(rows.join().split('\x1b[7m')).toHaveLength(2);
      }
      expect(CHARACTERS.reduce((rest, character) => rest.replaceAll(character, ''), editor.text)).toBe('');
    }),
    SEEDED,
  );
});

test("the editor writes out the control characters of a model's draft", () => {
  const rows = new LineEditor('a\x1b]0;title\x07\r\nb').draw(80, 3);
  expect(rows.map((row) => stripVTControlCharacters(row).trimEnd())).toEqual(['> a\\u001b]0;title\\u0007', '  b']);
});

test('an answer looks the same however it was cut into deltas, and fits', () => {
  const words = pieces('word ', 'x'.repeat(30), '日本', '\n', '\r\n', '```', '**', '`', '- ', '# ', '\t', '\x1b[2J');
  fc.assert(
    fc.property(words, (deltas) => {
      const stream = new MarkdownStream();
      const rows = [...[...`${deltas.join('')}.`].flatMap((delta) => stream.add(delta, 24)), ...stream.end(24)];
      expect(rows).toEqual(markdownRows(`${deltas.join('')}.`, 24));
      expect(Math.max(...rows.map((row) => stringWidth(row)))).toBeLessThanOrEqual(24);
      expect(rows.join()).not.toContain('\x1b[2J');
    }),
    SEEDED,
  );
});

test('globs and code keep their stars', () => {
  const rows = markdownRows('See src/**/a and lib/**/b, **now**.\n```\n# a **b**\n```', 80);
  expect(rows.map(stripVTControlCharacters)).toEqual([
    '  See src/**/a and lib/**/b, now.',
    '  ```',
    '  # a **b**',
    '  ```',
  ]);
});
