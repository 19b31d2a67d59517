import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { troupe } from '../support/command.ts';
import { repositoryWith } from '../support/repository.ts';
import { folderWith, meeting, SILENCE, serverFor } from '../support/scenario.ts';
import { claim, cleanEnv, filesOf, found, isCheck, numbered, ruled, save } from './support.ts';

const CODE = { 'a b.js': 'eval(input);\n// eval(old)\n// TODO: later\n' };
const SIM = ['review', '.', '--model', 'sim'];

test.each(['text', 'markdown', 'json', 'sarif', 'stream-json'])(
  'sim reviews and refutes, and %s says that it is simulated',
  async (format) => {
    const [cwd, env] = [repositoryWith(CODE), { TROUPE_HOME: folderWith() }];
    for (const _ of ['new', 'reused']) {
      const { stdout, exitCode } = await troupe([...SIM, '--output-format', format], { cwd, env });
      expect(exitCode).toBe(0);
      expect(stdout).toContain('Runs a string as code');
      expect(stdout).toMatch(
        format.endsWith('json') ? /"simulated":true[^\n]*"refuted":\[{[^\n]*$/ : /Simulated: .*no model was called/,
      );
    }
  },
);

test('--fail-on counts standing findings from its severity up, and --report writes more formats', async () => {
  const cwd = repositoryWith(CODE);
  const failed = await troupe([...SIM, '--fail-on', 'HIGH', '--report', 'r.sarif', '--report', 'r.md'], { cwd });
  expect(failed).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('--fail-on high: 1 finding') });
  expect(JSON.parse(readFileSync(join(cwd, 'r.sarif'), 'utf8')).runs[0].results).toHaveLength(2);
  expect(readFileSync(join(cwd, 'r.md'), 'utf8')).toContain('### HIGH: Runs a string as code');
  const passed = await troupe([...SIM, '--fail-on', 'critical', '--report', 'r.sarif', '--exclude', '*.md'], { cwd });
  expect(passed).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('Reviewed 1 of 1 file. 2 findings') });
});

test('the reports of an earlier review are not reviewed', async () => {
  const cwd = repositoryWith(CODE);
  const reports = ['r.json', 'r.md', 'r.sarif', 'r.txt'];
  await troupe([...SIM, ...reports.flatMap((name) => ['--report', name])], { cwd });
  save(cwd, { 'notes.md': '## Code review\n' });
  const { coverage } = JSON.parse((await troupe([...SIM, '--output-format', 'json'], { cwd })).stdout);
  expect(coverage.reviewed).toEqual(['a b.js', 'notes.md']);
  expect(coverage.leftOut).toEqual(reports.map((path) => ({ path, reason: 'report' })));
});

test.each([
  [[...SIM, '--report', 'r.md']],
  [[...SIM, '--report', 'dangling.md']],
  [[...SIM, '--report', '../out/kept.md']],
  [['simulate', '--workload', 'flat', '--html', '../out/page.html']],
])('%j does not write through a link', async (args) => {
  const [root, outside] = [repositoryWith({ 'src/a.js': 'a();' }), folderWith({ 'kept.md': 'kept' })];
  symlinkSync(outside, join(root, 'out'));
  symlinkSync(join(outside, 'kept.md'), join(root, 'src/r.md'));
  symlinkSync(join(outside, 'new.md'), join(root, 'src/dangling.md'));
  const { exitCode, stderr } = await troupe(args, { cwd: join(root, 'src') });
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('is a symbolic link')]);
  expect([readdirSync(outside), readFileSync(join(outside, 'kept.md'), 'utf8')]).toEqual([['kept.md'], 'kept']);
});

test('without paths it reviews the changes alone, and says so when there are none', async () => {
  const cwd = repositoryWith(CODE);
  const review = () => troupe(['review', '--model', 'sim'], { cwd });
  expect(await review()).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('no file has changed since main'),
  });
  save(cwd, { 'a b.js': `${CODE['a b.js']}it.only('x');\n` });
  expect((await review()).stdout).toContain('Reviewed 1 of 1 file changed since main. 1 finding (1 medium).');
});

test('--dry-run needs no key, writes nothing, and its least is near what a quiet review uses', async () => {
  const [cwd, home] = [repositoryWith({ 'a.js': numbered(2000).join('\n') }), folderWith()];
  const args = ['review', '.', '--model', 'anthropic/claude-sonnet-5', '--output-format', 'json'];
  const server = await serverFor(() => found());
  const env = { TROUPE_HOME: home, ANTHROPIC_BASE_URL: server.env.ANTHROPIC_BASE_URL };
  const estimate = async () => JSON.parse((await troupe([...args, '--dry-run'], { cwd, env })).stdout);
  const { shards, least, likely } = await estimate();
  expect(shards).toMatchObject([{ files: [{ path: 'a.js' }], reviewersLeft: 4 }]);
  expect(likely.costUsd).toBeGreaterThan(least.costUsd);
  expect(readdirSync(home)).toEqual([]);
  await troupe(args, { cwd, env: { ...server.env, TROUPE_HOME: home } });
  expect(Math.abs(least.tokens / server.inputTokens - 1)).toBeLessThan(0.2);
  expect((await estimate()).likely).toEqual({ tokens: 0, costUsd: 0 });
});

test.each([
  ['SIGINT', 130],
  ['SIGKILL', undefined],
])('after %s, the same command pays only for what was left', async (signal, exitCode) => {
  const cwd = repositoryWith(Object.fromEntries(['a', 'b', 'c', 'd'].map((name) => [name, numbered(35).join('\n')])));
  const stuck = meeting();
  let isFirst = true;
  const server = await serverFor((request) => {
    if (isCheck(request)) return ruled('confirmed');
    const [path] = filesOf(request);
    if (!isFirst || path < 'c') return found(claim({ path, quote: 'line(1);' }));
    stuck.arrive();
    return SILENCE;
  });
  const args = [
    'review',
    '.',
    '--model',
    'anthropic/m',
    '--reviewers',
    'review-tests',
    '--shard-tokens',
    '200',
    '--max-concurrent',
    '1',
  ];
  const env = { ...server.env, TROUPE_HOME: folderWith() };
  const first = troupe([...args, '--no-refute'], { cwd, env });
  await stuck.met;
  await expect
    .poll(() => readdirSync(join(env.TROUPE_HOME, 'reviews')).filter((name) => name.endsWith('.json')).length)
    .toBe(2);
  first.kill(signal);
  const stopped = await first;
  expect(stopped.exitCode).toBe(exitCode);
  if (exitCode) {
    expect(stopped.stdout).toMatch(/\n {2}c\n.* {2}d\n.*INCOMPLETE: reviewed 2 of 4 files. 2 findings/s);
    expect(stopped.stderr).toContain('run the same command again');
    expect(stopped.stderr).not.toContain('troupe resume');
  }
  expect((await troupe(['show', 'last'], { cwd, env })).stdout).toContain('To go on: run the same command again');
  isFirst = false;
  const { stdout } = await troupe([...args, '--output-format', 'json'], { cwd, env });
  expect(JSON.parse(stdout)).toMatchObject({ status: 'completed', answers: { new: 6, reused: 2 } });
});

test('a gap in the coverage gives exit code 1, a wrong key 2, and no key gets into a report or the cache', async () => {
  let reply = () => 'No JSON here.';
  const server = await serverFor(() => reply());
  const [cwd, env] = [repositoryWith(CODE), { ...server.env, TROUPE_HOME: folderWith() }];
  const review = () =>
    troupe(['review', '.', '--model', 'anthropic/m', '--agent', 'Explore', '--no-refute', '--report', 'r.json'], {
      cwd,
      env,
    });
  expect(await review()).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('\n  a b.js\n') });
  reply = () => ({ status: 401 });
  expect((await review()).exitCode).toBe(2);
  reply = () => found(claim({ path: 'a b.js', quote: 'eval(input);', title: `Leaks ${env.ANTHROPIC_API_KEY}` }));
  const { stdout } = await review();
  expect(readdirSync(join(env.TROUPE_HOME, 'reviews'))).toEqual([]);
  for (const text of [stdout, readFileSync(join(cwd, 'r.json'), 'utf8')]) {
    expect(text).toContain('Leaks');
    expect(text).not.toContain(env.ANTHROPIC_API_KEY);
  }
});

test.each([
  [['--fail-on', 'severe'], '--fail-on must be one of low, medium, high, critical.'],
  [['--output-format', 'xml'], '--output-format must be one of text, markdown, json, sarif'],
  [['--report', 'r.xml'], 'must end in one of'],
  [['--report', 'missing/r.md'], 'cannot be written'],
  [['--diff', 'nope'], 'The base "nope" is unknown.'],
  [['--reviewers', ','], 'Name a reviewer'],
  [['--max-cost', 'much'], '--max-cost must be an amount'],
  [['--model', 'ollama/x', '--max-cost', '1'], 'The price of ollama/x is unknown'],
])('%j is wrong usage', async (args, message) => {
  const { exitCode, stdout, stderr } = await troupe([...SIM, ...args], { cwd: repositoryWith(CODE) });
  expect({ exitCode, stdout, stderr }).toEqual({ exitCode: 2, stdout: '', stderr: expect.stringContaining(message) });
});

test('the example runs against the built entry point', async () => {
  const example = fileURLToPath(new URL('../../examples/review-branch.js', import.meta.url));
  const cwd = repositoryWith({ a: 'a' });
  save(cwd, CODE);
  const { stdout, exitCode } = await execa(process.execPath, [example], {
    cwd,
    extendEnv: false,
    env: cleanEnv(),
    reject: false,
  });
  expect([exitCode, stdout]).toEqual([1, expect.stringContaining('### HIGH: Runs a string as code')]);
});

test('the docs show the workflow that is among the examples', () => {
  const textOf = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');
  expect(textOf('docs/review.md')).toContain(textOf('examples/review.yml'));
});

test('neither the engine nor any other command loads the review', () => {
  const loadedBy = (url) => {
    const code = readFileSync(url, 'utf8');
    return [
      code,
      ...[...code.matchAll(/(?:from|import)"(\.[^"]+)"/g)].flatMap(([, path]) => loadedBy(new URL(path, url))),
    ];
  };
  const holdsReview = (name) =>
    loadedBy(new URL(`../../dist/${name}.js`, import.meta.url)).some((code) => code.includes('troupeFinding'));
  expect(['index', 'troupe', 'review'].map(holdsReview)).toEqual([false, false, true]);
});
