import { Writable } from 'node:stream';
import xterm from '@xterm/headless';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Canvas } from '../../src/terminal/canvas.ts';

// Only the built command has Ink draw in CI.
vi.hoisted(() => vi.stubEnv('CI', 'false').stubEnv('CONTINUOUS_INTEGRATION', 'false'));

const prompt = (columns) => '> '.padEnd(columns, 'x');
const frame = (columns, state = 'working') => ({ above: [state], panel: [prompt(columns)], hints: 'Esc' });
const drawn = (columns) => ['working', '─'.repeat(columns), prompt(columns), '─'.repeat(columns), 'Esc'];

/** The program learns the window's width through `tell`, which can lag behind. */
function windowOf(columns) {
  const terminal = new xterm.Terminal({ cols: columns, rows: 24, convertEol: true, allowProposedApi: true });
  const write = (bytes, _, done) => done(terminal.write(bytes));
  const stream = Object.assign(new Writable({ write }), { columns, rows: 24 });
  const canvas = new Canvas(stream, () => canvas.draw(frame(stream.columns)));
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => {
    canvas.close();
    vi.useRealTimers();
  });
  async function rows() {
    await new Promise((resolve) => terminal.write('', resolve));
    const { active } = terminal.buffer;
    return Array.from({ length: active.length }, (_, y) => active.getLine(y).translateToString(true)).filter(Boolean);
  }
  return { terminal, canvas, rows, tell: () => Object.assign(stream, { columns: terminal.cols }).emit('resize') };
}

test.each([
  ['at once', undefined],
  ['after another draw', []],
  ['after another draw that added to the feed', ['second']],
])('a narrower window, heard of %s, leaves one frame and the whole feed', async (_, added) => {
  const { terminal, canvas, rows, tell } = windowOf(40);
  canvas.draw(frame(40), ['first']);
  await rows();
  vi.advanceTimersByTime(1000);
  terminal.resize(15, 24);
  if (added) canvas.draw(frame(40, 'still working'), added);
  tell();
  expect(await rows()).toEqual(['first', ...(added ?? []), ...drawn(15)]);
});

test('rows that have scrolled away are neither lost nor written twice', async () => {
  const { terminal, canvas, rows, tell } = windowOf(40);
  const feed = Array.from({ length: 50 }, (_, index) => `line ${index}`);
  canvas.draw(frame(40), feed);
  await rows();
  terminal.resize(15, 24);
  tell();
  expect((await rows()).filter((row) => row.startsWith('line'))).toEqual(feed);
});

test('the feed takes the same row twice, and all of a row that is too wide', async () => {
  const { canvas, rows } = windowOf(10);
  for (const row of ['same', 'same', '0123456789abc']) canvas.draw(frame(10), [row]);
  expect(await rows()).toEqual(['same', 'same', '0123456789', 'abc', ...drawn(10)]);
});
