import { expect, test } from 'vitest';
import { claim, fieldOf, found, isCheck, numbered, reviewing, ruled, save } from './support.ts';

const CODE = { 'a.js': 'start();\nquery(sql + id);\n' };
const ONE = { reviewers: ['review-security'], refute: false };
const titlesOf = (findings) => findings.map(({ title }) => title);

async function reportOn(files, [security, correctness], rule) {
  const respond = (request) => (isCheck(request) ? rule(request) : found({ security, correctness }[fieldOf(request)]));
  const { again } = await reviewing(files, respond, { reviewers: ['review-security', 'review-correctness'] });
  const { report, requests } = await again();
  expect(await again()).toMatchObject({ requests: [], report: { findings: report.findings } });
  return { ...report, checks: requests.filter(isCheck).length };
}

test('two faults on one line stay two, though both name its code', async () => {
  const quote = 'return items.slice(page * size, page * size + size + 1);';
  const claims = [
    ['A negative page returns items from the end', 'When page is negative, slice counts from the end of items.'],
    ['Each page returns one item too many', 'The end index of slice is size + 1, so the last item is repeated.'],
  ].map(([title, reason]) => claim({ quote, title, reason, category: 'logic' }));
  expect((await reportOn({ 'a.js': quote }, claims, () => ruled('confirmed'))).findings).toHaveLength(2);
});

test('one fault in other words and another category is one finding', async () => {
  const claims = [
    ['injection', 'Arbitrary code execution via eval', 'An attacker who controls it can run any JavaScript.'],
    ['logic', 'eval of input allows arbitrary code execution', 'Any string from a caller is executed as JavaScript.'],
  ].map(([category, title, reason]) => claim({ quote: 'eval(input)', category, title, reason }));
  expect(await reportOn({ 'a.js': 'eval(input)' }, claims, () => ruled('confirmed'))).toMatchObject({
    findings: [{ title: claims[0].title, otherTitles: [claims[1].title] }],
    checks: 1,
  });
});

test.each([
  ['refuted', ruled('refuted')],
  ['judged milder', ruled('confirmed', { severity: 'low' })],
])('a merged report gets a check of its own when the first is %s', async (_, ruling) => {
  const claims = [
    claim({ severity: 'critical' }),
    claim({ title: 'Another injection', reason: 'The request sets the id.' }),
  ];
  const rule = ({ task }) => (task.includes('Another') ? ruled('confirmed') : ruling);
  const { findings } = await reportOn(CODE, claims, rule);
  expect(findings).toMatchObject([{ title: 'Another injection', severity: 'high', verdict: 'confirmed' }]);
});

test.each(['a.js', 'b/src/a.js', 'src\\a.js', 'src/a.js:2'])(
  'the path %s leads to the file with the quote',
  async (path) => {
    const files = { 'a.js': 'other();', 'lib/a.js': 'other();', 'src/a.js': CODE['a.js'] };
    const { again } = await reviewing(files, () => found(claim({ path })), ONE);
    expect((await again()).report.findings).toMatchObject([{ path: 'src/a.js', startLine: 2 }]);
  },
);

test('an unknown category costs no second attempt', async () => {
  const claims = ['security', 'Logic', null, undefined].map((category, at) =>
    claim({ category, quote: `line(${at + 1});` }),
  );
  const { again } = await reviewing({ 'a.js': numbered(4).join('\n') }, () => found(...claims), ONE);
  const { report, requests } = await again();
  expect(report.findings.map(({ category }) => category)).toEqual(['other', 'logic', 'other', 'other']);
  expect(requests).toMatchObject([{ task: expect.stringContaining('error-handling') }]);
});

test.each([
  ['a wrong field', found(claim({ fix: 'Use {"id": 1}' }), claim({ title: 'Wrong', severity: 'dire' }))],
  ['a cut', { text: found(claim(), claim({ title: 'Cut' })).slice(0, -9), stop: 'limit' }],
  ['a second answer', `${found(claim())}\nThe rest is clean: ${found()}`],
])('the sound findings are kept from an answer with %s, and the review is incomplete', async (_, reply) => {
  const { report } = await (await reviewing(CODE, () => reply, ONE)).again();
  expect([report.status, titlesOf(report.findings)]).toEqual(['incomplete', ['SQL injection']]);
});

test('a fingerprint outlasts another category and a wider quote', async () => {
  const lines = ['export function run(sql, id) {', '// The id is that of the user.', 'a();', 'query(sql + id);', '}'];
  const claims = [
    claim(),
    claim({ category: 'other' }),
    ...[0, 1, 2].map((at) => claim({ quote: lines.slice(at).join('\n') })),
  ];
  let next = 0;
  const { again } = await reviewing({ 'a.js': lines.join('\n') }, () => found(claims[next++]), ONE);
  const fingerprints = new Set();
  for (const _ of claims) fingerprints.add((await again({ fresh: true })).report.findings[0].fingerprint);
  expect(fingerprints.size).toBe(1);
});

test('in a change, a finding counts only on lines that were shown', async () => {
  const old = `${CODE['a.js']}${numbered(200).join('\n')}\n`;
  const claims = [claim({ title: 'Old', quote: 'start();' }), claim({ title: 'New' })];
  const { again, cwd } = await reviewing({ 'a.js': old }, () => found(...claims), { ...ONE, paths: [] });
  save(cwd, { 'a.js': `${old}query(sql + id);\n` });
  expect((await again()).report).toMatchObject({
    findings: [{ title: 'New', startLine: 203 }],
    discarded: [{ title: 'Old', why: 'Its lines are far from any change.' }],
  });
});

test('of a very long line, reviewers get a shard at a time, and the refuter the stretch at fault', async () => {
  const line = JSON.stringify(numbered(9000).with(5000, 'query(sql + id);'));
  const respond = (request) =>
    isCheck(request)
      ? ruled('confirmed')
      : found(...(request.task.includes('query(sql') ? [claim({ path: 'a.json' })] : []));
  const { again } = await reviewing({ 'a.json': line }, respond, { ...ONE, refute: true, shardTokens: 2000 });
  const { report, requests } = await again();
  expect(report).toMatchObject({ status: 'completed', findings: [{ quote: expect.stringContaining('query(sql') }] });
  expect(requests.find(isCheck).task).toContain('query(sql + id);');
  for (const { task } of requests) expect(task.length).toBeLessThan(10_000);
});
