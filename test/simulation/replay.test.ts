import { expect, test } from 'vitest';
import { openRuns } from '../../src/index.ts';
import { criticalPathOf } from '../../src/simulation/critical-path.ts';
import { simulate } from '../../src/simulation/index.ts';
import { bash, delegate, folderWith, script, stage } from '../support/scenario.ts';

async function recorded(respond, start, options) {
  const journalDir = folderWith();
  const { engine } = await stage(respond, { journalDir, permissionMode: 'bypassPermissions', ...options });
  const { runId: workload } = await start(engine).result;
  const replay = (sweep) => simulate({ workload, journalDir, policies: ['fifo'], seeds: 1, sweep });
  return { replay, tracks: openRuns({ journalDir }).get(workload).tracks() };
}

const slow = { text: 'done', delayMs: 300 };

test('a child that is continued later is replayed, and on the critical path, stint by stint', async () => {
  const root = [[delegate('child')], [bash('sleep 0.5')], [['SendMessage', { to: '1.1', message: 'more' }]]];
  const { replay, tracks } = await recorded(script({ root, child: [slow, slow] }), (engine) => engine.run('root'));
  expect((await replay()).policies[0].makespanMs).toBeGreaterThan(1090);
  const long = [...criticalPathOf(tracks)].filter(({ kind, from, to }) => kind !== 'queued' && to - from >= 295);
  expect(long.map(({ kind }) => kind).join()).toMatch(/model.*tools.*model/);
});

test("a map's follow-ups wait for their items, and no limit on delegation touches either", async () => {
  const followUp = ({ item }) => (item.length === 1 ? [`after ${item}`] : []);
  const { replay } = await recorded(
    () => slow,
    (engine) => engine.map('{item}', ['a', 'b'], { followUp }),
  );
  const [row] = (await replay({ maxAgents: [0], concurrency: [99] })).policies;
  expect(row).toMatchObject({ refusals: 0, calls: 4 });
  expect(row.makespanMs).toBeGreaterThan(595);
});

test('the wait after a fault is kept, and what the recording lacks is said', async () => {
  const respond = ({ attempt }) =>
    attempt === 1 ? { status: 500, headers: { 'retry-after-ms': '400' } } : { status: 400 };
  const { policies, caveats } = await (await recorded(respond, (engine) => engine.run('root'))).replay();
  expect(policies[0].makespanMs).toBeGreaterThan(398);
  expect(caveats).toEqual([
    expect.stringContaining('1 of its 1 agents did not complete'),
    expect.stringContaining('price is unknown'),
  ]);
});
