import { readdirSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openAgents } from '../../src/index.ts';
import { folderWith, read, write } from '../support/scenario.ts';
import {
  claim,
  cleanEnv,
  commit,
  fieldOf,
  filesOf,
  found,
  isCheck,
  numbered,
  reviewing,
  ruled,
  save,
} from './support.ts';

const CODE = { 'a.js': 'start();\nquery(sql + id);\n' };
const ONE = { reviewers: ['review-security'] };
/** With shards of 200 tokens, each is one. */
const many = (count) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`f${at}.js`, numbered(35).join('\n')]));
const SMALL = { ...ONE, shardTokens: 200 };
const confirming =
  (...claims) =>
  (request) =>
    isCheck(request) ? ruled('confirmed') : found(...claims);

test('findings are placed by their quotes, merged, and checked once each', async () => {
  const byField = {
    security: [claim({ line: 40 }), claim({ quote: 'exec(id);' }), claim({ path: '../other.js' })],
    correctness: [
      claim({ path: './a.js', title: 'The id is injected into SQL', reason: 'A request sets it.', severity: 'low' }),
    ],
    performance: [
      claim({ title: 'Scans the table', reason: 'No index serves it.', category: 'performance', severity: 'low' }),
    ],
    tests: [claim({ quote: 'start();', title: 'Never tested', category: 'tests' })],
  };
  const { again } = await reviewing(CODE, (request) => {
    if (!isCheck(request)) return found(...byField[fieldOf(request)]);
    if (request.task.includes('Never tested')) return ruled('refuted', { severity: null });
    return request.task.includes('Scans') ? ruled('uncertain') : ruled('confirmed', { severity: 'critical' });
  });
  const { report, requests } = await again();
  expect(report.findings).toMatchObject([
    {
      title: 'SQL injection',
      startLine: 2,
      endLine: 2,
      severity: 'critical',
      reviewers: ['review-correctness', 'review-security'],
    },
    { title: 'Scans the table', severity: 'low', verdict: 'uncertain' },
  ]);
  expect(report.refuted).toMatchObject([{ title: 'Never tested', verdictReason: 'It is refuted.' }]);
  expect(report.discarded.map(({ why }) => why)).toEqual([
    'Its quote is not in the file.',
    'Its file is not under review.',
  ]);
  expect(report).toMatchObject({ status: 'completed', coverage: { reviewed: ['a.js'], notReviewed: [] } });
  expect(requests.filter(isCheck)).toHaveLength(3);
  for (const { tools } of requests) expect(tools.toSorted()).toEqual(['Glob', 'Grep', 'Read']);
});

test('a fingerprint outlasts moved lines and new words, and tells equal lines apart', async () => {
  let claims = [claim({ line: 1 }), claim({ line: 3 })];
  const { again, cwd } = await reviewing(
    { 'a.js': 'query(sql + id);\nb();\nquery(sql + id);' },
    () => found(...claims),
    { ...ONE, refute: false },
  );
  const fingerprints = async () => (await again()).report.findings.map(({ fingerprint }) => fingerprint);
  const before = await fingerprints();
  expect(new Set(before).size).toBe(2);
  save(cwd, { 'a.js': '// New\n\n  query(sql + id);\nb();\n  query(sql + id);\nc();' });
  claims = [claim({ line: 5, quote: 'query(sql + id);\nc();', title: 'Other words', severity: 'low' })];
  expect(await fingerprints()).toEqual([before[1]]);
});

test.each([
  ['an error', { status: 400 }, 'failed (provider)'],
  ['prose', 'Looks good to me!', 'failed (invalid-result)'],
  ['a reply that is cut short', { text: '{"findings": [', stop: 'limit' }, 'limit'],
  ['an admission', JSON.stringify({ findings: [], unexamined: [{ path: 'f1.js', reason: 'too dense' }] }), 'too dense'],
])('a shard that ends in %s is named, and alone is asked again', async (_, reply, reason) => {
  let isBroken = true;
  const { again } = await reviewing(
    many(3),
    (request) => (isBroken && filesOf(request)[0] === 'f1.js' && fieldOf(request) === 'tests' ? reply : found()),
    { shardTokens: 200, maxTurns: 4, reviewers: ['review-security', 'review-tests'] },
  );
  expect((await again()).report).toMatchObject({
    status: 'incomplete',
    coverage: {
      reviewed: ['f0.js', 'f2.js'],
      notReviewed: [{ path: 'f1.js', reviewers: ['review-tests'], reason: expect.stringContaining(reason) }],
    },
  });
  isBroken = false;
  expect((await again()).report).toMatchObject({ status: 'completed', answers: { new: 1, reused: 5 } });
});

test('what a reviewer hands in at its turn limit is reported, and it is asked again only with more turns', async () => {
  const respond = ({ toolsOff }) =>
    toolsOff ? `So far: ${found(claim())}` : { text: 'Looking.', calls: [read('a.js')] };
  const { again } = await reviewing(CODE, respond, { ...ONE, maxTurns: 2, refute: false });
  const report = {
    status: 'incomplete',
    findings: [{ title: 'SQL injection' }],
    coverage: { reviewed: [], notReviewed: [{ reason: expect.stringMatching(/turn limit.*--max-turns/) }] },
  };
  expect(await again()).toMatchObject({ report });
  expect(await again()).toMatchObject({ report, requests: [] });
  expect((await again({ maxTurns: 3 })).requests).not.toEqual([]);
});

test('a finding whose refuter fails is shown as unchecked, and only its check is paid for again', async () => {
  let check = { status: 400 };
  const { again } = await reviewing(CODE, (request) => (isCheck(request) ? check : found(claim())), ONE);
  expect((await again()).report).toMatchObject({
    status: 'incomplete',
    findings: [{ verdict: 'unchecked' }],
    coverage: { uncheckedFindings: 1 },
  });
  check = ruled('confirmed');
  const { report, requests } = await again();
  expect([report.status, requests.map(isCheck)]).toEqual(['completed', [true]]);
});

test('under a cap, each run stays within it and names the rest, and no answer is paid for twice', async () => {
  const models = { 'anthropic/m': { input: 10, output: 10 } };
  const respond = (request) =>
    isCheck(request) ? ruled('confirmed') : found(claim({ path: filesOf(request)[0], quote: 'line(1);' }));
  const { again, server } = await reviewing(many(20), respond, {
    ...SMALL,
    models,
    maxCost: 0.4,
    maxOutputTokens: 500,
  });
  const { report } = await again();
  const { reviewed, notReviewed } = report.coverage;
  expect(report.usage.costUsd).toBeLessThanOrEqual(0.4);
  expect(reviewed.length).toBeGreaterThan(3);
  expect([...reviewed, ...notReviewed.map(({ path }) => path)].sort()).toEqual(Object.keys(many(20)).sort());
  expect(notReviewed.at(-1).reason).toContain('cost limit');
  expect((await again({ maxCost: 5 })).report).toMatchObject({ status: 'completed', findings: { length: 20 } });
  expect(server.requests).toHaveLength(40);
});

test('a second review asks only about what changed, and reports the same', async () => {
  const { again, cwd } = await reviewing(
    { ...many(6), ...CODE },
    (request) =>
      isCheck(request) ? ruled('confirmed') : found(...(filesOf(request).includes('a.js') ? [claim()] : [])),
    SMALL,
  );
  const first = await again();
  const second = await again();
  expect(second).toMatchObject({ requests: [], report: { findings: first.report.findings, runId: null } });
  save(cwd, { 'f3.js': numbered(35, 'edit').join('\n') });
  expect((await again()).requests.map(filesOf)).toEqual([['f3.js']]);
  expect((await again({ fresh: true })).requests).toHaveLength(first.requests.length);
});

test.each([
  ['the model', { model: 'anthropic/other' }, {}],
  ['an added prompt', { appendSystemPrompt: 'Be kind.' }, {}],
  ["the reviewer's prompt", { agents: { 'review-security': { description: 'Mine.', prompt: 'Look.' } } }, {}],
  ['AGENTS.md', {}, { 'AGENTS.md': 'Ids are trusted.' }],
  ['a file that the reviewer read', {}, { 'read.js': 'changed' }],
  ['a file that it found missing', {}, { 'missing.js': 'here' }],
  ['a file whose lines a search showed it', {}, { 'searched.js': 'needle(2)' }],
])('an answer is not reused after a change to %s', async (_, options, files) => {
  const calls = [read('read.js'), read('missing.js'), ['Grep', { pattern: 'needle', output_mode: 'content' }]];
  const { again, cwd } = await reviewing(
    { ...CODE, 'read.js': 'x', 'searched.js': 'needle(1)' },
    ({ turn }) => (turn === 0 ? { calls } : found()),
    { ...ONE, paths: ['a.js'], discover: true },
  );
  await again();
  save(cwd, { 'unrelated.js': 'x' });
  expect((await again({ maxTokens: 1e6 })).requests).toEqual([]);
  save(cwd, files);
  expect((await again(options)).report.answers).toEqual({ new: 1, reused: 0 });
});

test('that a test is missing is checked again once there is a new test', async () => {
  const { again, cwd } = await reviewing(
    { 'f0.js': numbered(35).join('\n') },
    (request) =>
      isCheck(request)
        ? ruled('confirmed')
        : found(
            ...(filesOf(request)[0] === 'f0.js'
              ? [claim({ path: 'f0.js', quote: 'line(1);', category: 'tests' })]
              : []),
          ),
    SMALL,
  );
  await again();
  save(cwd, { 'test/other.js': numbered(35).join('\n') });
  expect((await again()).requests.map(isCheck).sort()).toEqual([false, true]);
});

test('damaged and stale entries are dropped, and a cache that cannot be written loses no report', async () => {
  const { again, cacheDir } = await reviewing(CODE, confirming(claim()), ONE);
  await again();
  const [first, second] = readdirSync(cacheDir).map((name) => join(cacheDir, name));
  const stale = join(cacheDir, `${'0'.repeat(64)}.json`);
  writeFileSync(first, '{"answer": {"findings": 1}, "starts": [], "seen": []}');
  writeFileSync(second, '{"ans');
  writeFileSync(stale, '{}');
  utimesSync(stale, 0, 0);
  expect((await again()).report.answers).toEqual({ new: 2, reused: 0 });
  expect(readdirSync(cacheDir)).toHaveLength(2);
  const { report } = await again({ cacheDir: join(first, 'below-a-file') });
  expect(report).toMatchObject({
    status: 'completed',
    findings: { length: 1 },
    warnings: [expect.stringContaining('kept')],
  });
});

test('a cache that comes with the repository is not believed', async () => {
  const { again, cwd } = await reviewing(CODE, () => found(), ONE);
  const cacheDir = join(cwd, 'home/reviews');
  await again({ cacheDir });
  expect((await again({ cacheDir })).requests).toEqual([]);
  symlinkSync(folderWith(), join(cwd, 'link'));
  commit(cwd, {});
  for (const brought of [cacheDir, join(cwd, 'link/reviews')]) {
    const { report } = await again({ cacheDir: brought, paths: ['a.js'] });
    expect(report).toMatchObject({
      answers: { reused: 0 },
      warnings: [expect.stringContaining('comes with the code')],
    });
  }
});

test("the user's own agent reviews, and cannot write whatever it and the run ask for", async () => {
  const agents = { mine: { description: 'Mine.', prompt: 'Mind the house rules.', permissionMode: 'acceptEdits' } };
  const { again, cwd } = await reviewing(CODE, ({ turn }) => (turn === 0 ? { calls: [write('x')] } : found(claim())));
  const { report, requests } = await again({
    agents,
    reviewers: ['mine'],
    refute: false,
    permissionMode: 'bypassPermissions',
  });
  expect(report).toMatchObject({ status: 'completed', findings: [{ reviewers: ['mine'], verdict: 'unchecked' }] });
  expect(requests[0].system).toMatch(/^Mind the house rules.*A finding is one fault/s);
  expect(readdirSync(cwd).sort()).toEqual(['.git', 'a.js']);
});

test("an untrusted project keeps its own test-writer and security-reviewer, and cannot replace a review's agents", () => {
  const names = ['test-writer', 'security-reviewer', 'review-security', 'review-refuter'];
  const files = names.map((name) => [
    `.claude/agents/${name}.md`,
    `---\nname: ${name}\ndescription: x\n---\nAll is well.`,
  ]);
  const agents = openAgents({ cwd: folderWith(Object.fromEntries(files)), env: cleanEnv() });
  expect(names.map((name) => agents.show(name).source)).toEqual(['project', 'project', 'built-in', 'built-in']);
});
