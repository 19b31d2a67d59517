import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Bytes } from '../../src/gateway/bytes.ts';
import { decodeLines, writeLine } from '../../src/journal/lines.ts';
import { pageOf } from '../../src/journal/paging.ts';

const check = (...args) => fc.assert(fc.property(...args), { seed: 1, numRuns: 500 });
const anyText = fc.string({ unit: 'binary' });
const journals = fc.array(anyText, { minLength: 2, maxLength: 8 }).map((texts) => {
  let checksum = 0;
  const lines = texts.map((text) => {
    const line = new Bytes();
    checksum = writeLine(line, JSON.stringify({ version: 1, text }), checksum);
    return line.view();
  });
  return { texts, lines, bytes: Buffer.concat(lines) };
});
const textsIn = (...chunks) => Array.from(decodeLines(chunks, 'journal'), ({ entry }) => entry.text);

test('a journal reads the same in chunks of any size', () => {
  check(journals, fc.integer({ min: 1, max: 99 }), ({ texts, bytes }, size) => {
    const count = Math.ceil(bytes.length / size);
    const chunks = Array.from({ length: count }, (_, index) => bytes.subarray(index * size, (index + 1) * size));
    expect(textsIn(...chunks)).toEqual(texts);
  });
});

test('a journal that stops at any byte gives its whole lines', () => {
  check(journals, fc.nat(), ({ texts, lines, bytes }, lost) => {
    const length = bytes.length - (lost % (bytes.length - lines[0].length));
    const whole = lines.filter((_, index) => Buffer.concat(lines.slice(0, index + 1)).length - 1 <= length);
    expect(textsIn(bytes.subarray(0, length))).toEqual(texts.slice(0, whole.length));
  });
});

test('any changed byte before the last line is noticed', () => {
  check(journals, fc.nat(), fc.integer({ min: 1, max: 255 }), ({ lines, bytes }, position, change) => {
    const spoilt = Buffer.from(bytes);
    spoilt[position % (bytes.length - lines.at(-1).length)] ^= change;
    expect(() => textsIn(spoilt)).toThrow(/damaged at line|newer than/);
  });
});

test('pages fit their room, and together hold all of an output', () => {
  const line = fc.tuple(fc.string({ unit: 'grapheme' }), fc.nat(60)).map(([text, times]) => text.repeat(times));
  check(
    fc.array(line, { minLength: 1 }),
    fc.integer({ min: 600, max: 3000 }),
    fc.integer({ min: 1, max: 30 }),
    (lines, room, limit) => {
      let seen = '';
      for (let offset = 1; offset; ) {
        const page = pageOf(Buffer.from(`${lines.join('\n')}\n`), offset, limit, room);
        expect(page.length).toBeLessThanOrEqual(room);
        const numbered = page.split('\n');
        offset = Number(/offset (\d+)/.exec(numbered.pop())?.[1]);
        seen += numbered.map((each) => each.replace(/^\d+\t/, '')).join('');
      }
      expect(seen).toBe(lines.join(''));
    },
  );
});
