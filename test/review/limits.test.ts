import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { findingsSoFar } from '../../src/review/answers.ts';
import { troupe } from '../support/command.ts';
import { git, repositoryWith } from '../support/repository.ts';
import { folderWith } from '../support/scenario.ts';
import { claim, found, numbered, plan, reviewing, save } from './support.ts';

const CAPPED = { NODE_OPTIONS: '--max-old-space-size=512' };
const copies = (count, text, ending = 'js') =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`f${at}.${ending}`, text]));
const wide = `${'a'.repeat(399)}\n`.repeat(2500);

/** In the index alone, which spares the disk. */
function withTracked(paths, text) {
  const cwd = repositoryWith({ a: text });
  const blob = git(cwd, 'rev-parse', ':a');
  const input = paths
    .toSorted()
    .map((path) => `100644 ${blob}\t${path}\n`)
    .join('');
  execFileSync('git', ['update-index', '--index-info'], { cwd, input, env: { PATH: process.env.PATH } });
  return cwd;
}

function shrunk(before, files) {
  const cwd = withTracked(Object.keys(files), before);
  git(cwd, 'commit', '-m', 'Large');
  save(cwd, files);
  return cwd;
}

const agents = Object.fromEntries(numbered(60).map((_, at) => [`r${at}`, { description: 'Mine.', prompt: 'Look.' }]));
const MANY = ['--agents', JSON.stringify(agents), '--reviewers', Object.keys(agents).join()];

test.each([
  ['over 25 MB of code', () => folderWith(copies(26, wide)), ['.']],
  ['over 25 MB of code', () => shrunk(wide, copies(26, 'a')), []],
  ['over 2 million lines', () => folderWith(copies(5, 'a\n'.repeat(500_000))), ['.']],
  ['over 100,000 files', () => withTracked(Object.keys(copies(100_001)), 'a'), ['.']],
  ['over 200 MB of code between them', () => folderWith(copies(4, wide)), ['.', ...MANY]],
  ['over 100,000 agents', () => folderWith(copies(1, wide)), ['.', '--shard-tokens', '200', ...MANY]],
  ['git diff gave over 100 MB', () => shrunk(wide, copies(101, 'a', 'lock')), []],
])('%s is refused', async (message, create, args) => {
  const { stderr, exitCode } = await troupe(['review', '--model', 'sim', ...args], { cwd: create(), env: CAPPED });
  expect([stderr, exitCode]).toEqual([expect.stringContaining(message), 2]);
});

test('a file that was too large to review has no lines in the patch, and counts as new', async () => {
  const { scope } = await plan(shrunk(wide.repeat(3), { 'a.js': 'a();' }));
  expect(scope.files).toEqual([{ path: 'a.js', lines: ['a();'], change: {} }]);
});

test('a quote that is very long, or stands on very many lines, is placed by its start', async () => {
  const files = { 'a.js': `open(file);${'\n'.repeat(200_000)}close(file);`, 'b.py': 'def '.repeat(100_000) };
  const claims = [
    claim({ quote: 'open(file); close(file);' }),
    claim({ path: 'b.py', quote: `${'def '.repeat(5000)}and more` }),
    claim({ quote: '+'.repeat(200_000) }),
  ];
  const options = { reviewers: ['review-security'], refute: false, shardTokens: 1e6, contextWindow: 1e7 };
  const { report } = await (await reviewing(files, () => found(...claims), options)).again();
  expect(report.findings.map(({ path, endLine }) => [path, endLine])).toEqual([
    ['a.js', 500],
    ['b.py', 1],
  ]);
});

test.each(['{"a":"', '{"a":1,', '{ ', '{"a":"\\"'])('a finding is found after a long run of %j', (piece) => {
  expect(findingsSoFar(`${piece.repeat(50_000)}\n${found(claim())}`).findings).toHaveLength(1);
});
