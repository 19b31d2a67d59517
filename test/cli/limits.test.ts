import { expect, test } from 'vitest';
import { troupe } from '../support/command.ts';

const env = { NODE_OPTIONS: '--max-old-space-size=512' };

test.each([
  ['run', 'word ', 3e6, 'Standard input cannot be read: it is over 10 MiB.'],
  ['map {item}', 'a\n', 30e6, 'Standard input holds more than 100000 items. Split them.'],
  ['map {item}', '\n', 60e6, 'Standard input holds no items. Give one a line.'],
  ['map {item}', 'a', 70e6, 'Standard input cannot be read: it is over 64 MiB.'],
])('troupe %s refuses %j, %d times, in little memory', async (line, text, times, message) => {
  const input = Buffer.alloc(text.length * times, text);
  const { stderr, exitCode } = await troupe([...line.split(' '), '--model', 'sim'], { env, input });
  expect([stderr, exitCode]).toEqual([`troupe: ${message}`, 2]);
});
