import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { simulate, simulationPage } from '../../src/simulation/index.ts';
import { troupe } from '../support/command.ts';
import { folderWith } from '../support/scenario.ts';

const CAPPED = { NODE_OPTIONS: '--max-old-space-size=512' };
const QUICK = { policies: ['fifo'], seeds: 1 };
/** Members of a gzip file follow one another. */
const packed = (text, times) => Buffer.concat(Array(times).fill(gzipSync(text)));
const lineOf = (entry, count) => `${JSON.stringify({ requests: Array(count).fill(entry) })}\n`;
const aliases = [...'abcdefghij'].map(
  (name, at, all) => `${name}: &${name} [${Array(9).fill(at ? `*${all[at - 1]}` : 1)}]`,
);

test.each([
  ['w.yaml', 'may hold 100 kB at most', () => `agents: {a: {}}\n#${'x'.repeat(100_000)}`],
  ['w.yaml', 'It is nested more than 100 levels deep', () => `agents: ${'['.repeat(20_000)}`],
  ['w.yaml', 'Excessive alias count', () => aliases.join('\n')],
  ['w.yaml', 'treeDepth must be at most 100', () => 'treeDepth: 101\nagents: {a: {}}'],
  ['w.yaml', 'about 3,000,000 model calls, and the most is 2,000,000', () => 'agents: {a: {turns: 3000000}}'],
  ['w.yaml', 'about 300,000 agents, and the most is 250,000', () => 'runs: 300000\nagents: {a: {turns: 1}}'],
  ['w.yaml', 'This seed draws at least', () => 'agents: {a: {turns: {oneOf: [1, 3000000]}}}'],
  ['t.jsonl.gz', 'at most 256 MiB, unpacked', () => packed('\n'.repeat(2 ** 20), 257)],
  ['t.jsonl.gz', 'Line 1 is over 16 MiB', () => packed('['.repeat(2 ** 20), 17)],
  ['t.jsonl.gz', 'over 2 million requests', () => packed(lineOf({ in: 1, out: 1 }, 10_000), 201)],
  [
    't.jsonl.gz',
    'agents, and the most is 250,000',
    () => packed(lineOf({ type: 'subagent', requests: [] }, 10_000), 26),
  ],
])('%s is refused with "%s"', async (name, message, create) => {
  const cwd = folderWith({ [name]: create() });
  const { stderr, exitCode } = await troupe(['simulate', '--workload', name], { cwd, env: CAPPED });
  expect([stderr, exitCode]).toEqual([expect.stringContaining(message), 2]);
});

test('a parent takes on the work of many refused children, and of theirs', async () => {
  const agents = {
    a: { turns: 2, fanOut: 20_000, children: 'b' },
    b: { turns: 2, fanOut: 1, children: 'c' },
    c: { turns: 1 },
  };
  const { policies } = await simulate({ ...QUICK, workload: { limits: { maxDepth: 0 }, agents } });
  expect(policies).toMatchObject([{ refusals: 40_000, calls: 60_002, unfinished: 0 }]);
});

test('a page draws the start of a very long run, and says so', async () => {
  const workload = { agents: { a: { turns: 15_000, modelMs: 1000, toolMs: 1000 } } };
  const { html } = await simulationPage({ ...QUICK, workload });
  const [{ caption, lanes }] = JSON.parse(/id="data">(.*?)<\/script>/.exec(html)[1]).timelines;
  expect([caption, lanes[0].spans.length]).toEqual([expect.stringMatching(/took 8h19m.*Only its first 5h33m/), 20_000]);
});
