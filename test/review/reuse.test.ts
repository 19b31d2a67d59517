import { randomUUID } from 'node:crypto';
import { existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Sights } from '../../src/review/sights.ts';
import { folderWith, serverFor } from '../support/scenario.ts';
import { claim, cleanEnv, filesOf, found, isCheck, numbered, reviewing, ruled, save } from './support.ts';

const CODE = { 'a.js': 'start();\nquery(sql + id);\n' };
const ONE = { reviewers: ['review-security'] };
const CALLERS = Object.fromEntries(numbered(40).map((_, at) => [`callers/c${at}.js`, 'f(sanitize(id));\nend();\n']));
const EDIT = { 'callers/c25.js': 'f(id);\nend();\n' };

test.each([
  ['Grep', { pattern: 'sanitize' }, EDIT],
  ['Grep', { pattern: 'SANITIZE', '-i': true, output_mode: 'count', glob: '*.js' }, EDIT],
  ['Grep', { pattern: 'f\\(', path: 'callers', output_mode: 'content' }, EDIT],
  ['Grep', { pattern: 'end', path: 'callers/c25.js', output_mode: 'content', '-B': 1 }, EDIT],
  ['Grep', { pattern: 'f\\(id' }, { 'new.js': 'f(id);' }],
  ['Grep', { pattern: 'f', path: 'later' }, { 'later/new.js': 'f(id);' }],
  ['Glob', { pattern: '**/*.js' }, { 'new.js': 'f(id);' }],
])('a verdict holds until %s %j would give something else', async (tool, input, edit) => {
  const { again, cwd } = await reviewing(
    { ...CODE, ...CALLERS },
    (request) => (!isCheck(request) ? found(claim()) : request.turn ? ruled('refuted') : { calls: [[tool, input]] }),
    { ...ONE, paths: ['a.js'], reportFiles: ['report.js'] },
  );
  await again();
  save(cwd, { 'unrelated.txt': 'x', 'report.js': 'f(id); sanitize' });
  expect((await again()).requests).toEqual([]);
  save(cwd, edit);
  expect((await again()).report.answers).toEqual({ new: 1, reused: 1 });
});

test('a search holds exactly while it would find the same, whatever is done to the files', async () => {
  const path = fc.constantFrom('a.js', 'b.py', 'd/c.js', 'd/e/f.js', 'g/h.js');
  const text = fc.constantFrom('one\r\n', 'one two\n', 'two\none', 'three', 'one\0');
  const step = fc.oneof(
    fc.tuple(path, text).map(
      ([name, content]) =>
        (cwd) =>
          save(cwd, { [name]: content }),
    ),
    path.map((name) => (cwd) => rmSync(join(cwd, name), { force: true })),
    fc.constantFrom('d/', '*.py', '').map((rule) => (cwd) => save(cwd, { '.gitignore': rule })),
    fc.constant((cwd) => existsSync(join(cwd, 'd')) && renameSync(join(cwd, 'd'), join(cwd, randomUUID()))),
  );
  const look = fc.record({
    kind: fc.constant('search'),
    path: fc.constantFrom('.', '.', 'd', 'a.js'),
    args: fc.constantFrom(['--files'], ['--regexp=one'], ['--regexp=two', '--type=js', '--context=1']),
  });
  const holds = async (files, steps, looks) => {
    const cwd = folderWith(Object.fromEntries(files));
    const first = new Sights(cwd, [], () => undefined);
    const seen = await Promise.all(looks.map((each) => first.take(each)));
    for (const change of steps) change(cwd);
    const later = new Sights(cwd, [], () => [...first.snapshot.stamps]);
    for (const sight of seen) expect(later.holds(sight)).toBe((await first.take(sight.look)).digest === sight.digest);
  };
  const files = fc.array(fc.tuple(path, text), { minLength: 3 });
  const property = fc.asyncProperty(
    files,
    fc.array(step, { maxLength: 2 }),
    fc.array(look, { minLength: 2, maxLength: 2 }),
    holds,
  );
  await fc.assert(property, { seed: 6, numRuns: 30 });
});

test('a search of files with mixed line endings gives one digest, whichever file comes last', async () => {
  const cwd = folderWith(Object.fromEntries(numbered(40).map((_, at) => [`f${at}`, at % 2 ? 'one\r\n' : 'one\n'])));
  const sights = new Sights(cwd, [], () => undefined);
  const seen = await Promise.all(
    numbered(12).map(() => sights.take({ kind: 'search', path: '.', args: ['--regexp=one'] })),
  );
  expect(new Set(seen.map(({ digest }) => digest)).size).toBe(1);
});

test('an answer that used a shell holds until any file changes', async () => {
  const { again, cwd } = await reviewing(
    { ...CODE, ...CALLERS },
    ({ turn }) => (turn ? found() : { calls: [['Bash', { command: 'cat callers/c25.js' }]] }),
    { agents: { mine: { description: 'Mine.', prompt: 'Look.' } }, reviewers: ['mine'], paths: ['a.js'] },
  );
  await again();
  expect((await again()).requests).toEqual([]);
  save(cwd, EDIT);
  expect((await again()).report.answers).toEqual({ new: 1, reused: 0 });
});

test('another server behind the same name is asked anew', async () => {
  const { again } = await reviewing(CODE, () => found(), ONE);
  await again();
  const other = await serverFor(() => found());
  await again({ env: { ...cleanEnv(), ...other.env } });
  expect(other.requests).toHaveLength(1);
});

test.each([
  ['functions', (head) => [`function ${head} {`, '  query(sql + id);', '}', '']],
  ['lines', (head) => [head, 'query(sql + id);']],
])('lines added above many %s cost a few answers, and the findings move with their code', async (_, linesOf) => {
  const lines = numbered(600).flatMap(linesOf);
  const respond = ({ task }) => {
    const line = /^ (\d+)\t.*line\(500\)/m.exec(task)?.[1];
    return line ? found(claim({ line: Number(line) + 1 })) : found();
  };
  const options = { ...ONE, refute: false, shardTokens: 400 };
  const { again, cwd } = await reviewing({ 'a.js': lines.join('\n') }, respond, options);
  const { report: before } = await again();
  save(cwd, { 'a.js': [...numbered(7, 'load'), ...lines].join('\n') });
  const { report: after } = await again();
  expect(before.answers.new).toBeGreaterThan(15);
  expect(after.answers.new).toBeLessThanOrEqual(3);
  expect(after.findings).toMatchObject([{ startLine: before.findings[0].startLine + 7 }]);
});

test('of a shard, only the file that went unexamined is asked about again', async () => {
  let unexamined = [{ path: 'c.js', reason: 'too dense' }];
  const { again } = await reviewing(
    { ...CODE, 'b.js': 'b();', 'src/c.js': 'c();' },
    (request) => JSON.stringify({ findings: filesOf(request).includes('a.js') ? [claim()] : [], unexamined }),
    { ...ONE, refute: false },
  );
  const report = { status: 'incomplete', findings: { length: 1 }, coverage: { reviewed: ['a.js', 'b.js'] } };
  expect(await again()).toMatchObject({ report });
  expect(await again()).toMatchObject({ report });
  unexamined = [];
  const last = await again();
  expect([last.requests.map(filesOf), last.report.status]).toEqual([[['src/c.js']], 'completed']);
  expect(await again()).toMatchObject({ requests: [], report: { status: 'completed', findings: { length: 1 } } });
});
