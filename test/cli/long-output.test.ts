import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { jsonPieces, printPieces } from '../../src/cli/long-output.ts';
import { itemsText } from '../../src/engine/items.ts';
import { harmless } from '../../src/index.ts';
import { resultPieces } from '../../src/presentation/results.ts';
import { TROUPE } from '../support/command.ts';
import { desk } from '../support/recorded.ts';

const SEEDED = { seed: 9, numRuns: 300 };
const MAP = ['map', '{item}', '--items', 'items', '--model', 'anthropic/m'];

test('JSON in pieces is the same text as JSON at once', () => {
  const value = fc.option(fc.jsonValue(), { nil: undefined });
  fc.assert(
    fc.property(fc.dictionary(fc.string(), fc.oneof(value, fc.array(value))), (data) => {
      expect([...jsonPieces(data)].join('')).toBe(JSON.stringify(data));
    }),
    SEEDED,
  );
});

test('items that are escaped one by one give the same text as all at once', () => {
  const words = fc.string({ unit: fc.constantFrom('a', '\r', '\n', '\x1b', '😀'), maxLength: 4 });
  const item = fc.record({ item: words, text: words, status: fc.constantFrom('completed', 'cancelled') });
  fc.assert(
    fc.property(fc.array(item), (items) => {
      expect([...resultPieces({ agents: [], items })].map(harmless).join('')).toBe(harmless(itemsText(items)));
    }),
    SEEDED,
  );
});

test('the next piece waits until the last has been taken', async () => {
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(false);
  onTestFinished(() => write.mockRestore());
  const printed = printPieces(['a', 'b']);
  for (const expected of [['a'], ['a', 'b'], ['a', 'b', '\n']]) {
    await new Promise(setImmediate);
    expect(write.mock.calls.map(([piece]) => piece)).toEqual(expected);
    write.mock.lastCall[1]();
  }
  await printed;
});

test.each(['text', 'json', 'stream-json'])('%s hides keys and control characters in each item', async (format) => {
  const key = 'sk-0123456789abcdef';
  const { command } = await desk(() => 'Done\u202e', { files: { items: `a\n${key}` }, env: { OPENAI_API_KEY: key } });
  for (const args of [MAP, ['resume', 'last']]) {
    const { stdout } = await command(...args, '--output-format', format);
    expect(stdout).not.toMatch(/sk-0123|\u202e/);
    if (format === 'text') expect(stdout).toBe('## a\n\nDone\\u202e\n\n## [key]\n\nDone\\u202e');
    else expect(JSON.parse(stdout.split('\n').at(-1)).items).toMatchObject([{ item: 'a' }, { item: '[key]' }]);
  }
});

test('a reader that leaves in the middle of the result does not hold up the ending', async () => {
  const { cwd, HOME, server } = await desk(() => 'word '.repeat(100_000), { files: { items: 'a\nb\nc' } });
  const child = spawn(process.execPath, [TROUPE, ...MAP], { cwd, env: { HOME, ...server.env } });
  onTestFinished(() => void child.kill());
  child.stdout.once('data', () => child.stdout.destroy());
  const [errors, [exitCode]] = await Promise.all([text(child.stderr), once(child, 'exit')]);
  expect(errors).toMatch(/3 of 3 items completed\.\nThe run completed/);
  expect(exitCode).toBe(0);
});
