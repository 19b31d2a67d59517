import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { createEngine } from '../../src/index.ts';
import { desk } from '../support/recorded.ts';
import { eventOf, fan, meeting, play, script, stage } from '../support/scenario.ts';

const NEWEST = 'export default { rankAgent: ({ order }) => -order };';
const tasksOf = ({ requests }) => requests.map(({ task }) => task).join();
const threeChildren = script({ root: [fan(3)] });

test("a module's policy orders a real run", async () => {
  const { server } = await play(threeChildren, {
    files: { 'newest.mjs': NEWEST },
    policy: './newest.mjs',
    maxConcurrent: 1,
  });
  expect(tasksOf(server)).toBe('root,child 2,child 1,child 0,root');
});

test('the example policy runs for real', async () => {
  const policy = fileURLToPath(new URL('../../examples/policy.js', import.meta.url));
  const { result, events } = await play(threeChildren, { policy, maxConcurrent: 1 });
  expect([result.status, events.filter(({ type }) => type === 'warning')]).toEqual(['completed', []]);
});

test('the policy also orders the calls that wait for their model', async () => {
  const { met, arrive } = meeting(3);
  function rankAgent({ wants, run }) {
    if (wants === 'call') arrive();
    return -run.priority;
  }
  const respond = async ({ task, attempt }) => {
    if (task === 'first') await met;
    return task === 'p1' && attempt === 1 ? { status: 429, headers: { 'retry-after-ms': '1' } } : 'ok';
  };
  const { engine, server } = await stage(respond, { policy: { name: 'mine', rankAgent } });
  const start = (priority) => engine.run(`p${priority}`, { priority });
  const runs = [engine.run('first')];
  await expect.poll(() => server.open, { timeout: 10_000 }).toBe(1);
  runs.push(start(1));
  await eventOf(runs[1], { type: 'retry' });
  await Promise.all([...runs, start(2), start(3)].map(({ result }) => result));
  expect(tasksOf(server)).toMatch(/^first,p1,p3,/);
});

test.each([
  [{ rankAgent: () => JSON.parse('boom') }, /failed in rankAgent: .*JSON/],
  [{ rankRun: (run) => run }, /failed in rankRun: it gave a value of type object/],
  [{ rankRun: ({ typo }) => typo + 1 }, /it gave NaN/],
  [{ rankRun: () => Promise.reject(new Error('late')) }, /it is async/],
  [{ rankAgent: (agent) => Object.freeze(agent).order }, /read only property/],
  [{ rankRun: () => 0, onEnded: () => null.field }, /failed in onEnded/],
])('a faulty policy is named once, and loses no run: %#', async (methods, message) => {
  const { result, events } = await play(threeChildren, { policy: { name: 'mine', ...methods }, maxConcurrent: 1 });
  expect(result.agents.map(({ status }) => status)).toEqual(Array(4).fill('completed'));
  const warnings = events.filter(({ type }) => type === 'warning').map((event) => event.message);
  expect(warnings).toEqual([expect.stringMatching(message)]);
  expect(warnings[0]).toMatch(/^The policy "mine" .* depth-first decides/);
});

test('a policy that rewrites all it sees breaks no budget', async () => {
  const rankAgent = (agent) => Object.assign(agent, { depth: 0, turns: -99 }).order;
  const endless = ({ task, turn }) => ({ calls: fan(2, `${task}.${turn}`) });
  const { result } = await play(endless, { policy: { name: 'cheat', rankAgent }, maxAgents: 0, maxTurns: 3 });
  expect(result.agents).toMatchObject([{ status: 'exhausted', turns: 3 }]);
});

test.each([
  ['fifi', /Did you mean "fifo"/],
  ['clairvoyant', /only in troupe simulate/],
  ['./absent.js', /is no file/],
  [{ name: 'old', pick() {} }, /has rankRun\(run\), rankAgent\(agent\) or both/],
])('the policy %j is refused', async (policy, message) => {
  await expect(createEngine({ policy, env: {} })).rejects.toThrow(message);
});

test("a project's policy runs only while that very file is trusted", async () => {
  const files = { '.troupe/settings.json': '{"policy": "./mine.mjs", "maxConcurrent": 1}', 'mine.mjs': NEWEST };
  const { start, command, server, cwd } = await desk(threeChildren, { files });
  const firstChild = async () => {
    await start();
    return server.requests.splice(0)[1].task;
  };
  expect(await firstChild()).toBe('child 0');
  await command('trust');
  expect(await firstChild()).toBe('child 2');
  writeFileSync(join(cwd, 'mine.mjs'), `${NEWEST} // changed`);
  expect(await firstChild()).toBe('child 0');
});
