import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isAlive } from '../support/command.ts';
import { callTools, delegate, endings, fan, meeting, play, SILENCE, stage } from '../support/scenario.ts';

const tools = [new URL('../fixtures/unruly-tool.js', import.meta.url)];

function allAtOnce(count) {
  const everyone = meeting(count);
  return ({ task, turn }) =>
    task !== 'root' ? everyone.arrive().then(() => 'done') : turn === 0 ? { calls: fan(count) } : 'done';
}

const agentsPerThread = ({ agents }) =>
  [...new Set(agents.map(({ threadId }) => threadId))].map(
    (id) => agents.filter(({ threadId }) => threadId === id).length,
  );

test('each live agent has a thread of its own', async () => {
  const { result } = await play(allAtOnce(6));
  expect(agentsPerThread(result)).toEqual([1, 1, 1, 1, 1, 1, 1]);
  expect(result.agents.every(({ threadId }) => threadId > 0)).toBe(true);
});

test('past maxThreads, agents share threads evenly', async () => {
  expect(agentsPerThread((await play(allAtOnce(8), { maxThreads: 3 })).result)).toEqual([3, 3, 3]);
});

test('threads are reused, and a queued agent holds none', async () => {
  const { result } = await play(({ task, turn }) => (task === 'root' && turn === 0 ? { calls: fan(40) } : 'done'), {
    maxConcurrent: 2,
  });
  expect(agentsPerThread(result)).toHaveLength(3);
});

test("a tool module runs in its agent's thread, which sees no environment", async () => {
  const { result, results } = await callTools([[['Unruly', { act: 'behave' }]]], { tools });
  expect(JSON.parse(results[0][0])).toEqual({ threadId: result.agents[0].threadId, env: [] });
});

test.each([
  ['spin', 'unresponsive', { threadTimeoutMs: 2000 }],
  ['hoard', 'memory', { threadHeapMb: 48 }],
  ['exit', 'crash', {}],
])('a thread that is told to %s fails its agent alone, as %s, and the run goes on', async (act, reason, options) => {
  const turns = [{ calls: [delegate('bad'), delegate('good')] }, { calls: [delegate('later')] }, 'done'];
  const { result, server } = await play(
    ({ task, turn }) => ({ root: turns[turn], bad: { text: 'Before.', calls: [['Unruly', { act }]] } })[task] ?? 'fine',
    { tools, ...options },
  );
  expect(endings(result)).toEqual({ 1: 'completed', 1.1: `failed: ${reason}`, 1.2: 'completed', 1.3: 'completed' });
  expect(server.requests.find(({ task, turn }) => task === 'root' && turn === 1).results[0]).toMatch(
    /Its thread.*Before\./s,
  );
});

test.each(['spin', 'ignoreStop'])('an agent that will not stop (%s) is killed, and ends as cancelled', async (act) => {
  const { engine } = await stage(() => ({ calls: [['Unruly', { act }]] }), { tools, threadTimeoutMs: 600_000 });
  const run = engine.run('root');
  for await (const { type } of run.events()) if (type === 'tool_started') run.cancel();
  expect(await run.result).toMatchObject({ status: 'cancelled', reason: 'requested' });
});

test('cancelling the middle of a chain stops its subtree, its requests and its commands, and nothing else', async () => {
  const firstTurns = {
    root: { calls: [delegate('middle'), delegate('sibling')] },
    middle: { calls: [delegate('thinker'), delegate('sleeper')] },
    thinker: SILENCE,
    sleeper: { calls: [['Bash', { command: 'sleep 600 & echo $! > tmp; mv tmp pid; wait' }]] },
  };
  const { engine, server, cwd } = await stage(({ task, turn }) => (turn === 0 && firstTurns[task]) || 'done', {
    permissionMode: 'bypassPermissions',
  });
  const run = engine.run('root');
  await expect.poll(() => existsSync(join(cwd, 'pid')) && server.requests.length, { timeout: 30_000 }).toBe(5);
  const ended = run.events(['agent_ended']);
  run.cancel('1.1');
  expect(endings(await run.result)).toEqual({
    1: 'completed',
    1.1: 'cancelled: requested',
    1.2: 'completed',
    '1.1.1': 'cancelled: parent',
    '1.1.2': 'cancelled: parent',
  });
  const order = [];
  for await (const { agentId } of ended) if (agentId?.startsWith('1.1')) order.push(agentId);
  expect(order.at(-1)).toBe('1.1');
  expect(server.requests.slice(5).map(({ task }) => task)).toEqual(['root']);
  await expect.poll(() => server.open).toBe(0);
  await expect.poll(() => isAlive(readFileSync(join(cwd, 'pid'), 'utf8').trim())).toBe(false);
});

test('inspect() shows the state of each live statechart', async () => {
  const childIsThinking = meeting();
  const { engine } = await stage(({ task }) =>
    task === 'root' ? { calls: fan(1) } : childIsThinking.arrive().then(() => SILENCE),
  );
  const run = engine.run('root');
  await childIsThinking.met;
  const states = async () =>
    (await engine.inspect()).map(({ runId, agentId, state }) => [runId, agentId, state]).sort();
  await expect.poll(states).toEqual([
    [run.id, '1', 'waitingForChildren'],
    [run.id, '1.1', 'thinking'],
  ]);
});

test('an agent that is placed on a stuck thread starts on the next one', async () => {
  const { engine } = await stage(({ task }) => (task === 'bad' ? { calls: [['Unruly', { act: 'spin' }]] } : 'fine'), {
    tools,
    maxThreads: 1,
    threadTimeoutMs: 1000,
  });
  const bad = engine.run('bad');
  for await (const _ of bad.events(['tool_started'])) break;
  expect((await engine.run('good').result).status).toBe('completed');
  expect((await bad.result).reason).toBe('unresponsive');
});
