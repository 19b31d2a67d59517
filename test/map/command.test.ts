import { expect, test } from 'vitest';
import { troupe } from '../support/command.ts';
import { desk } from '../support/recorded.ts';

const MODEL = ['--model', 'anthropic/m'];
const echo = ({ task }) => `saw ${task}`;
const itemsIn = ({ items }) => items.map(({ item }) => item);

test("a glob's items are relative and sorted, whatever their names", async () => {
  const names = ['app/[id]/it\'s "here".ts', 'app/[id]/z/文件 one.ts', 'app/[id]/-a.ts'];
  const files = Object.fromEntries([...names, 'app/[id]/no.md', 'app/i/other.ts'].map((name) => [name, '']));
  const { json } = await desk(echo, { files });
  const result = await json('map', '{item}', '--glob', './app/[id]/**/*.ts', ...MODEL);
  expect(itemsIn(result)).toEqual(names.toSorted());
  expect(result.items[0]).toMatchObject({ status: 'completed', text: 'saw app/[id]/-a.ts' });
});

test.each([
  ['LF', 'a b\né\n'],
  ['CRLF, a BOM and blank lines', '\uFEFFa b\r\n\r\n  \r\né'],
])('an item file with %s gives the same items as standard input', async (_, text) => {
  const { json, server } = await desk(echo, { files: { 'items.txt': text } });
  expect(itemsIn(await json('map', '{item}', '--items', 'items.txt', ...MODEL))).toEqual(['a b', 'é']);
  const { stdout, exitCode } = await troupe(['map', 'Do {item}', ...MODEL], { env: server.env, input: text });
  expect([stdout, exitCode]).toEqual(['## a b\n\nsaw Do a b\n\n## é\n\nsaw Do é', 0]);
});

test('an item that did not complete is named, with exit code 1, and resume does only that one', async () => {
  let isBroken = true;
  const respond = ({ task }) => (isBroken && task === 'b' ? { status: 400 } : '{"ok": true}');
  const files = { items: 'a\nb', 'schema.json': '{"type": "object", "required": ["ok"]}' };
  const { command, json, server } = await desk(({ task }) => respond({ task: task[0] }), { files });
  const first = await command('map', '{item}', '--items', 'items', '--json-schema', 'schema.json', ...MODEL);
  expect(first.exitCode).toBe(1);
  expect(first.stdout).toMatch(/^## a\n\n\{"ok":true\}\n\n## Not completed\n\n- b: failed/);
  expect(first.stderr).toMatch(/1 of 2 items completed\..*troupe resume/s);
  isBroken = false;
  const resumed = await json('resume', 'last');
  expect(resumed.items.map(({ output }) => output)).toEqual([{ ok: true }, { ok: true }]);
  expect(server.requests).toHaveLength(3);
});

test.each([
  [['{item}', '--glob', 'src/*.ts'], /No file matches "src\/\*\.ts"/],
  [['{item}', '--items', 'absent'], /absent cannot be read: no such file or directory\.$/],
  [['{item}', '--items', '.'], /cannot be read: it is a folder\.$/],
  [['{item}', '--items', 'blank'], /blank holds no items/],
  [['{item}', '--items', 'wide'], /wide is not UTF-8/],
  [['{item}', '--items', 'latin'], /latin is not UTF-8/],
  [['{item}', '--glob', 'blank', 'wide'], /Quote both/],
  [['{item}', '--glob', '*', '--items', 'blank'], /either --glob or --items/],
  [['Do it', '--glob', '*'], /has no \{item\}/],
  [['{item}', '--glob', '*', '--max-cost', '5'], /--max-cost.*The price of anthropic\/m is unknown/],
  [['{item}', '--glob', '*', '--max-cost', 'five'], /--max-cost must be/],
])('map %j is refused with its cause', async (args, message) => {
  const files = { blank: '\n\n', wide: Buffer.from('\uFEFFa\n', 'utf16le'), latin: Buffer.from('é\n', 'latin1') };
  const { command, server } = await desk(echo, { files });
  const { exitCode, stderr } = await command('map', ...args, ...MODEL);
  expect(stderr).toMatch(message);
  expect([exitCode, server.requests.length]).toEqual([2, 0]);
});
