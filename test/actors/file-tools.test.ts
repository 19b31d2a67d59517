import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { callTools, fan, folderWith, meeting, play } from '../support/scenario.ts';

const read = (file_path, more) => ['Read', { file_path, ...more }];
const edit = (file_path, old_string, new_string, more) => ['Edit', { file_path, old_string, new_string, ...more }];
const write = (file_path, content) => ['Write', { file_path, content }];
const contentOf = (cwd, path) => readFileSync(join(cwd, path), 'utf8');

test('Read numbers lines, pages, and hides a BOM and carriage returns', async () => {
  const files = {
    'a.txt': '\uFEFFone\r\ntwo\r\nthree\r\n',
    empty: '',
    long: 'line\n'.repeat(2500),
    wide: 'x'.repeat(500_000),
  };
  const calls = [
    read('a.txt', { limit: null }),
    read('a.txt', { offset: 2, limit: 1 }),
    read('empty'),
    read('long'),
    read('wide'),
  ];
  const [[whole, page, empty, long, wide]] = (await callTools([calls], { files })).results;
  expect(whole).toBe('1\tone\n2\ttwo\n3\tthree\n');
  expect(page).toBe('2\ttwo\n[Lines 2-2 of 3. Read on with offset 3.]');
  expect(empty).toBe('(the file is empty)');
  expect(long).toMatch(/2000\tline\n\[Lines 1-2000 of 2500. Read on with offset 2001.\]$/);
  expect(wide).toContain('440000 characters left out');
});

test('a file that cannot be read is an error that says what to do', async () => {
  const cwd = folderWith({ binary: Buffer.from([137, 80, 0, 1]), huge: 'x'.repeat(17 * 2 ** 20), 'dir/a': 'a' });
  execFileSync('mkfifo', [join(cwd, 'pipe')]);
  const calls = [
    read('binary'),
    read('huge'),
    read('dir'),
    read('nothing'),
    read('pipe'),
    read('dir/a', { offset: 9 }),
  ];
  expect((await callTools([calls], { cwd })).results[0]).toEqual(
    [
      /binary.*Skip it/,
      /too large.*16 MiB.*Grep/,
      /a folder.*Glob/,
      /does not exist.*Glob/,
      /not a regular file/,
      /only 1 lines/,
    ].map((pattern) => expect.stringMatching(new RegExp(`^Error: .*${pattern.source}`))),
  );
});

test('Edit and Write keep line endings and a BOM', async () => {
  const files = { a: '\uFEFFone\r\ntwo\r\n', b: '\uFEFFold\r\n' };
  const { cwd } = await callTools([[read('a'), read('b'), edit('a', 'one\ntwo', '1\n$&\n2'), write('b', 'x\ny\n')]], {
    files,
  });
  expect([contentOf(cwd, 'a'), contentOf(cwd, 'b')]).toEqual(['\uFEFF1\r\n$&\r\n2\r\n', '\uFEFFx\r\ny\r\n']);
});

test('a change that is unclear, blind or damaging is refused', async () => {
  const files = { a: 'x x', unread: 'keep', latin1: Buffer.from('caf\xe9 x', 'latin1') };
  const { results, cwd } = await callTools(
    [
      [read('a'), read('latin1')],
      [
        edit('a', 'x', 'y'),
        edit('a', 'z', 'y'),
        edit('unread', 'keep', ''),
        write('unread', ''),
        edit('latin1', 'x', 'y'),
      ],
      [edit('a', 'x', 'y', { replace_all: true })],
    ],
    { files },
  );
  const reasons = [/occurs 2 times/, /not in the file/, /Read .* before/, /Read .* before/, /not valid UTF-8/];
  expect(results[1]).toEqual(reasons.map((reason) => expect.stringMatching(reason)));
  expect([contentOf(cwd, 'a'), contentOf(cwd, 'unread')]).toEqual(['y y', 'keep']);
});

test('Edit refuses a file that changed since it was read, until it is read again', async () => {
  const cwd = folderWith({ a: 'one two' });
  const turns = [[read('a')], [edit('a', 'one', '1')], [read('a'), edit('a', 'one', '1')]];
  const { server } = await play(
    ({ turn }) => {
      if (turn === 1) writeFileSync(join(cwd, 'a'), 'one TWO');
      return turns[turn] ? { calls: turns[turn] } : 'done';
    },
    { cwd, permissionMode: 'acceptEdits' },
  );
  expect(server.requests[2].results[0]).toMatch(/changed since you read it.*Read it again/);
  expect(contentOf(cwd, 'a')).toBe('1 TWO');
});

test('of agents that edit one file at the same moment, exactly one wins, and the others are told', async () => {
  const allHaveRead = meeting(6);
  const { result, cwd } = await play(
    async ({ task, turn, results }) => {
      if (task === 'root') return turn === 0 ? { calls: fan(6) } : 'done';
      if (turn === 0) return { calls: [read('a')] };
      if (turn === 2) return results[0];
      await allHaveRead.arrive();
      return { calls: [edit('a', 'end', `${task} end`)] };
    },
    { files: { a: 'end' }, permissionMode: 'acceptEdits' },
  );
  const reports = result.agents.slice(1).map(({ text }) => text);
  expect(reports.filter((text) => text.includes('changed since you read it'))).toHaveLength(5);
  expect(contentOf(cwd, 'a')).toBe(`child ${reports.findIndex((text) => text.startsWith('Replaced'))} end`);
});
