import fc from 'fast-check';
import { expect, test } from 'vitest';
import { replaceText } from '../../actors/line-endings.ts';

const text = (minLength = 0) =>
  fc.string({ unit: fc.constantFrom('a', 'b', '\n', '$&', 'é'), minLength, maxLength: 12 });

test('editing a CRLF file is editing its LF twin', () => {
  const crlf = (value) => value.replaceAll('\n', '\r\n');
  const property = fc.property(text(), text(1), text(), text(), (start, oldText, end, newText) => {
    const file = `${start}${oldText}\n${end}`;
    const expected = file.split(oldText).join(newText);
    expect(replaceText(file, oldText, newText)).toBe(expected);
    expect(replaceText(crlf(file), oldText, newText)).toBe(crlf(expected));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('in a file of mixed endings, each line keeps its own', () => {
  expect(replaceText('x\r\nx\ny\r\n', 'x', '1\n2')).toBe('1\r\n2\r\n1\n2\ny\r\n');
});
