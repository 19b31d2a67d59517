import { createServer } from 'node:http';
import { expect, test } from 'vitest';
import { toMarkdown } from '../../actors/markdown.ts';
import { filesMatching } from '../../src/services/glob.ts';
import { listen } from '../support/loopback.ts';
import { bash, callTools, delegate, folderWith, playCalls, read } from '../support/scenario.ts';

const STARS = `${'*?'.repeat(20)}b`;
const editAll = (new_string) => ['Edit', { file_path: 'a', old_string: 'x', new_string, replace_all: true }];

test('input past a limit is refused in plain words, and input that once took for ever is not', async () => {
  const cases = [
    [bash(`echo ${'é'.repeat(50_000)}`), 'limit of 100000 bytes'],
    [bash('echo a\0b'), 'null character'],
    [bash(`echo ${'$(echo '.repeat(1000)}${')'.repeat(1000)}`), 'denied'],
    [bash(`timeout ${'--a '.repeat(40)}x`), 'Exit code'],
    [['Grep', { pattern: 'x'.repeat(200_000) }], 'limit of 100000 bytes'],
    [['Grep', { pattern: 'y', '-C': 1e30 }], 'No matches'],
    [['Grep', { pattern: 'x', glob: STARS }], 'No matches'],
    [['Glob', { pattern: '(a)\\1' }], 'regular expression'],
    [['Glob', { pattern: 'a'.repeat(2001) }], 'limit of 2000 characters'],
    [read('a'), 'characters left out'],
    [editAll('y'.repeat(100)), 'limit of 16 MiB'],
    [editAll('y\n'), 'Replaced 1000000 matches'],
  ];
  const { results } = await callTools(
    cases.map(([call]) => [call]),
    {
      files: { a: 'x'.repeat(1_000_000) },
      allowedTools: ['Bash(ls:*)'],
      disallowedTools: ['Bash(rm:*)'],
      contextWindow: 1_000_000,
      threadHeapMb: 256,
    },
  );
  expect(results.flat()).toEqual(cases.map(([, words]) => expect.stringContaining(words)));
});

test("a map's glob has the same limits", async () => {
  await expect(filesMatching('?'.repeat(2001), { cwd: folderWith({ a: '' }) })).rejects.toThrow('2000 characters');
});

test('the size of an edited file is counted in bytes, line endings included', async () => {
  const edits = [editAll('é'.repeat(9)), editAll('\n'.repeat(9)), editAll('é'.repeat(8))];
  const { results } = await callTools([[read('a')], ...edits.map((edit) => [edit])], {
    files: { a: `${'x'.repeat(1_000_000)}\r\n` },
    contextWindow: 1_000_000,
  });
  expect(results.flat().slice(1)).toEqual(
    ['16 MiB', '16 MiB', 'Replaced'].map((words) => expect.stringContaining(words)),
  );
});

test('a read-only line may change folder eight times', async () => {
  const commands = [8, 9].map((count) => bash(`${'cd . && '.repeat(count)}echo there`));
  const { results } = await callTools([commands], { permissionMode: 'plan', sandbox: false });
  expect(results).toEqual([['there', expect.stringContaining('over 8 times')]]);
});

test('a read-only shell is refused below a folder of over 5,000 entries', async () => {
  const files = Object.fromEntries(Array.from({ length: 5000 }, (_, index) => [index, '']));
  const cwd = `${folderWith({ ...files, '.git/HEAD': '', 'sub/a': '' })}/sub`;
  const { results } = await callTools([[bash('ls')]], { cwd, permissionMode: 'plan' });
  expect(results).toEqual([[expect.stringContaining('over 5000 entries')]]);
});

test('a page that takes too long to convert is given up', async () => {
  await expect(toMarkdown(`<ol>${'<li>a'.repeat(100_000)}`, 50)).rejects.toThrow('too large or too deeply nested');
});

test('an endless answer from a hook, a search service or a remote agent is cut off', async () => {
  const endless = createServer((_, response) => {
    const more = () => response.write(' '.repeat(2 ** 20));
    response.on('drain', more);
    more();
  });
  const url = `http://${await listen(endless)}`;
  const { got } = await playCalls(
    { root: [bash('true'), ['WebSearch', { query: 'a' }], delegate('task', 'far')] },
    {
      permissionMode: 'bypassPermissions',
      hooks: { PreToolUse: [{ matcher: 'Bash', hooks: [{ type: 'http', url }] }] },
      webSearch: { service: 'searxng', url },
      agents: { far: { description: 'Far away.', kind: 'remote', agentCardUrl: url } },
    },
  );
  expect(got('root')).toEqual(Array(3).fill(expect.stringContaining('limit of 10 MiB')));
});

test('a page that redirects for ever, and an offset past its end, are errors', async () => {
  const host = await listen(
    createServer(({ url }, response) => response.writeHead(url === '/loop' ? 302 : 200, { location: url }).end('text')),
  );
  const calls = [{ url: `http://${host}/loop` }, { url: `http://${host}`, offset: 9 }].map((input) => [
    'WebFetch',
    input,
  ]);
  expect((await callTools([calls], { allowPrivateHosts: [host] })).results).toEqual([
    [expect.stringContaining('more than 5 times'), expect.stringContaining('only 4 characters')],
  ]);
});
