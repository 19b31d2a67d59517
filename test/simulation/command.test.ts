import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { csvParse } from 'd3-dsv';
import { describe, expect, test } from 'vitest';
import { troupe } from '../support/command.ts';
import { outside } from '../support/outside.ts';
import { desk } from '../support/recorded.ts';
import { background, fan, folderWith, script } from '../support/scenario.ts';

const EXAMPLE = readFileSync(new URL('../../examples/workload.yaml', import.meta.url), 'utf8');
const simulate = (files, ...args) => troupe(['simulate', ...args], { cwd: folderWith(files) });
const jsonOf = async (...given) => JSON.parse((await simulate(...given, '--output-format', 'json')).stdout);
const QUICK = ['--policy', 'fifo', '--seeds', '1'];

test('one seed gives one result, byte for byte, with the policies in the order asked', async () => {
  const args = ['--workload', 'w.yaml', '--policy', 'run-order,default,fifo', '--output-format', 'json', '--seed'];
  const saved = `\uFEFF\n${EXAMPLE}\n\n`.replaceAll('\n', '\r\n');
  const [first, second, other] = await Promise.all([
    simulate({ 'w.yaml': EXAMPLE }, ...args, '7'),
    simulate({ 'w.yaml': saved }, ...args, '7'),
    simulate({ 'w.yaml': EXAMPLE }, ...args, '70'),
  ]);
  expect(second.stdout).toBe(first.stdout);
  const { policies, seeds } = JSON.parse(first.stdout);
  expect(policies.map(({ name }) => name)).toEqual(['run-order', 'default', 'fifo']);
  expect(seeds).toEqual([7, 8, 9, 10, 11]);
  expect(JSON.parse(other.stdout).policies[0].meanMs).not.toBe(policies[0].meanMs);
});

test("a policy's name stays text in the table and in a spreadsheet", async () => {
  const files = { 'p.mjs': 'export default { name: \'=1+1,"x"\\u001b[2J\', rankRun: () => 0 };' };
  const args = ['--workload', 'deep', '--sweep', 'runs=2', '--policy', './p.mjs'];
  const [table, csv] = await Promise.all([
    simulate(files, ...args),
    simulate(files, ...args, '--output-format', 'csv'),
  ]);
  expect(table.stdout).toMatch(/^RUNS +POLICY +MEAN .*\n2 +=1\+1,"x"\\u001b\[2J .*synthetic/s);
  const [line] = csvParse(csv.stdout);
  expect(line).toMatchObject({ runs: '2', policy: `'=1+1,"x"\\u001b[2J`, live: 'false' });
  expect(Number(line.meanMsLow)).toBeLessThan(Number(line.meanMs));
});

test('a trace is cut into runs where a person took over', async () => {
  const call = (think_time, stop = 'tool_use') => ({ type: 'n', in: 100, out: 5, api_time: 2, think_time, stop });
  const child = { type: 'subagent', subagent_type: 'Explore', requests: [call(0), call(1, 'end_turn')] };
  const requests = [call(0), child, call(8, 'end_turn'), call(20), call(9000)];
  const text = `${JSON.stringify({ id: 'a', requests })}\r\n\r\n`;
  for (const files of [{ 't.jsonl': text }, { 't.JSONL.gz': gzipSync(text) }]) {
    const [row] = (await jsonOf(files, '--workload', Object.keys(files)[0], ...QUICK)).policies;
    // The subagent's five seconds come out of the pause of eight, and overlap what is left of it.
    expect(row).toMatchObject({
      calls: 6,
      medianMs: 2000,
      meanMs: Number(((2000 + 5000 + 2000 + 4000) / 3).toFixed(1)),
    });
  }
});

const traces = outside('data/traces');

describe.skipIf(!traces)('the public traces (skipped when they are absent)', () => {
  test('are played whole', async () => {
    const [row] = (await jsonOf({}, '--workload', `${traces}/sessions.jsonl.gz`, ...QUICK)).policies;
    expect(row).toMatchObject({ calls: 14_062, unfinished: 0 });
  });
});

test('a recorded run is replayed with its own times, at another concurrency', async () => {
  const slow = { text: 'done', delayMs: 300 };
  const children = Object.fromEntries([0, 1, 2, 3].map((index) => [`child ${index}`, [slow]]));
  const { start, json } = await desk(script({ root: [[background('aside')], fan(4)], aside: ['done'], ...children }));
  await start('--max-concurrent', '1');
  const { agents } = await json('show', 'last');
  const [asItWas] = (await json('simulate', '--workload', 'last', ...QUICK)).policies;
  const [wider] = (await json('simulate', '--workload', 'last', ...QUICK, '--max-concurrent', '5')).policies;
  expect(asItWas.calls).toBe(agents.reduce((sum, { turns }) => sum + turns, 0));
  expect(asItWas.makespanMs).toBeGreaterThanOrEqual(4 * 299);
  expect(asItWas.makespanMs - wider.makespanMs).toBeGreaterThanOrEqual(3 * 299);
});

test.each([
  ['agents:\n  a:\n    turns: many', /w\.yaml:3: agents\.a\.turns must be a number from 0 up, \{uniform/],
  ['agents:\n  a:\n\n    fanout: 3', /w\.yaml:4: agents\.a\.fanout is no field\. Did you mean "fanOut"/],
  ['agents: {a: {}}\nlimits:\n  maxConcurrent: 0', /w\.yaml:3: limits\.maxConcurrent must be a whole number from 1 up/],
  ['agents:\n  lead:\n    fanOut: 2\n    children: laed', /w\.yaml:4: agents\.lead\.children names "laed".*"lead"/],
  ['agents:\n  lead:\n    fanOut: 2', /w\.yaml:3: agents\.lead\.fanOut needs children/],
  ['agents:\n  a: {}\n b: [', /w\.yaml:3: It is not valid YAML/],
  ['', /w\.yaml:1: The workload must hold fields/],
  ['treeDepth: 99\nagents: {a: {fanOut: 99, children: a}}', /One trial would make about .* the most is 2,000,000/],
])('the workload %j is refused with its line and field', async (text, message) => {
  const { stderr, exitCode } = await simulate({ 'w.yaml': text }, '--workload', 'w.yaml');
  expect([stderr, exitCode]).toEqual([expect.stringMatching(message), 2]);
});

test.each([
  [['--workload', 'mixd'], /Did you mean "mixed"/],
  [['--workload', 't.jsonl'], /t\.jsonl:2: requests\.0\.in: /],
  [['--policy', './throws.mjs'], /The policy "throws\.mjs" failed in rankRun: no\./],
  [['--sweep', 'concurency=1,2'], /Did you mean "concurrency"/],
  [['--sweep', 'load=1,x'], /load must be a number/],
  [['--seeds', '999999'], /8999991 trials, and the most is 5000/],
  [['--sweep', 'runs=20000', '--seeds', '100'], /These trials would make about/],
  [['--model', 'sim'], /--model means nothing to a simulation/],
  [['--html', 'absent/page.html'], /cannot be written/],
])('simulate %j is refused', async (args, message) => {
  const files = {
    't.jsonl': '{"requests":[]}\n{"requests":[{"out":1}]}',
    'throws.mjs': 'export default { rankRun() { throw new Error("no"); } };',
  };
  const { stderr, exitCode } = await simulate(files, ...args);
  expect([stderr, exitCode]).toEqual([expect.stringMatching(message), 2]);
});
