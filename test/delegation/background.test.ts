import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import {
  background,
  bare,
  bash,
  delegate,
  endings,
  eventOf,
  fan,
  MODELS,
  meeting,
  play,
  read,
  requestsOf,
  SILENCE,
  script,
  stage,
  write,
} from '../support/scenario.ts';

const output = (agent_id, action) => ['AgentOutput', { agent_id, action }];
const timesIn = ({ raw }, text) => raw.split(text).length - 1;
const isWaiting = (agentId) => ({ type: 'agent_state', agentId, state: 'waitingForChildren' });

describe.each(MODELS)('%s', (model) => {
  test('the id comes at once, the parent sleeps without a call, and the report wakes it', async () => {
    const release = meeting();
    const { engine, server } = await stage(
      script({ root: [[background('slow')], 'Waiting.', 'All in.'], slow: [() => release.met.then(() => 'FOUND')] }),
      { model },
    );
    const run = engine.run('root');
    await eventOf(run, isWaiting('1'));
    expect(requestsOf(server, 'root').map(({ results }) => results)).toEqual([[], [expect.stringContaining('"1.1"')]]);
    release.arrive();
    expect(await run.result).toMatchObject({ status: 'completed', text: 'All in.' });
    expect(requestsOf(server, 'root').map((request) => timesIn(request, 'FOUND'))).toEqual([0, 0, 1]);
  });
});

test("a definition's background: true needs no flag from the model", async () => {
  const { server, events } = await play(script({ root: [[delegate('x', 'night')]] }), {
    agents: { night: { description: 'n', background: true } },
  });
  expect(requestsOf(server, 'root')[1].results[0]).toMatch(/runs in the background/);
  expect(events.find(({ type, agentId }) => type === 'agent_queued' && agentId === '1.1').inBackground).toBe(true);
});

test.each(['before', 'during', 'after'])(
  "a grandchild that ends %s its parent's last call reports once, to that parent",
  async (moment) => {
    const [mayEnd, hasEnded] = [meeting(), meeting()];
    const { engine, server } = await stage(
      script({
        root: [[delegate('child')]],
        child: [
          [background('grandchild')],
          () => (moment === 'before' ? mayEnd.arrive() && hasEnded.met.then(() => [read('f')]) : [read('f')]),
          () => (moment === 'during' ? mayEnd.arrive() && hasEnded.met.then(() => 'mine') : 'mine'),
        ],
        grandchild: [() => mayEnd.met.then(() => 'FOUND')],
      }),
      { files: { f: 'f' } },
    );
    const run = engine.run('root');
    void eventOf(run, { type: 'agent_ended', agentId: '1.1.1' }).then(hasEnded.arrive);
    if (moment === 'after') await eventOf(run, isWaiting('1.1')).then(mayEnd.arrive);
    expect(endings(await run.result)).toEqual({ 1: 'completed', 1.1: 'completed', '1.1.1': 'completed' });
    expect(timesIn(requestsOf(server, 'child').at(-1), 'FOUND')).toBe(1);
    expect(timesIn(requestsOf(server, 'root').at(-1), 'FOUND')).toBe(0);
  },
);

test('100 children over a cap of 4 all report once, and cost their parent few turns', async () => {
  const calls = fan(100).map(([, { prompt }]) => background(prompt));
  const { server, result } = await play(
    ({ task, turn }) => (task !== 'root' ? { text: `<${task}>`, delayMs: 2 } : turn === 0 ? { calls } : 'Waiting.'),
    { maxConcurrent: 4 },
  );
  const requests = requestsOf(server, 'root');
  expect(result.status).toBe('completed');
  expect(calls.map(([, { prompt }]) => timesIn(requests.at(-1), `<${prompt}>`))).toEqual(calls.map(() => 1));
  expect(requests.length).toBeLessThan(25);
  expect(server.peakOpen).toBeLessThanOrEqual(4);
});

test('with a cap of 1, no way of starting an agent puts two requests in flight', async () => {
  const slowly = [
    { text: 'done', delayMs: 10 },
    { text: 'again', delayMs: 10 },
  ];
  const { server, result } = await play(
    script({
      root: [
        [background('a'), delegate('a'), background('nested')],
        [['SendMessage', { to: '1.2', message: 'More.' }], output('1.3')],
      ],
      nested: [[background('a')]],
      a: slowly,
    }),
    { maxConcurrent: 1 },
  );
  expect([server.peakOpen, new Set(Object.values(endings(result)))]).toEqual([1, new Set(['completed'])]);
});

test('a background child has the same events and usage as one in the foreground', async () => {
  const [behind, ahead] = await Promise.all(
    [background, delegate].map((start) =>
      play(script({ root: [[start('child')]], child: [[read('f')]] }), { files: { f: 'f' } }),
    ),
  );
  const eventsOfChild = ({ events }) =>
    events.filter(({ agentId }) => agentId === '1.1').map(({ type, parentId }) => [type, parentId]);
  expect(eventsOfChild(behind)).toEqual(eventsOfChild(ahead));
  const { inputTokens, outputTokens } = behind.server;
  expect(behind.result.usage).toMatchObject({ inputTokens, outputTokens });
});

test('an approval from below a background child reaches the host after the root has answered', async () => {
  const [rootIsDone, asked] = [meeting(), []];
  const { engine, cwd } = await stage(
    script({
      root: [[background('child')]],
      child: [() => rootIsDone.met.then(() => [delegate('worker')])],
      worker: [[bash('touch made')]],
    }),
    { approve: (request) => asked.push(request.agentId) > 0 },
  );
  const run = engine.run('root');
  await eventOf(run, isWaiting('1')).then(rootIsDone.arrive);
  expect([(await run.result).status, asked, existsSync(join(cwd, 'made'))]).toEqual(['completed', ['1.1.1'], true]);
});

test('with nobody to ask, a call below a background child is denied at once', async () => {
  const { server } = await play(
    script({ root: [[background('child')]], child: [[delegate('worker')]], worker: [[bash('touch made')]] }),
  );
  expect(requestsOf(server, 'worker')[1].results[0]).toMatch(/nobody to ask/);
});

test("a parent's last turn waits for its children, so that their work is in its answer", async () => {
  const release = meeting();
  const { engine, server } = await stage(
    script({ root: [[background('slow')]], slow: [() => release.met.then(() => 'FOUND')] }),
    { maxTurns: 2 },
  );
  const run = engine.run('root');
  await eventOf(run, isWaiting('1')).then(release.arrive);
  expect(endings(await run.result)).toEqual({ 1: 'exhausted: turns', 1.1: 'completed' });
  expect(timesIn(requestsOf(server, 'root')[1], 'FOUND')).toBe(1);
});

test('a parent that fails takes its background children with it', async () => {
  const { result } = await play(script({ root: [[background('slow')], { status: 400 }], slow: [SILENCE] }));
  expect(endings(result)).toEqual({ 1: 'failed: provider', 1.1: 'cancelled: parent' });
});

describe('AgentOutput', () => {
  test('wait gives the report, which then does not come again', async () => {
    const isAsked = meeting();
    const { engine, server } = await stage(
      script({
        root: [[background('slow')], [output('1.1')], [output('1.1')]],
        slow: [() => isAsked.met.then(() => 'FOUND')],
      }),
    );
    const run = engine.run('root');
    await eventOf(run, isWaiting('1')).then(isAsked.arrive);
    await run.result;
    const [, , waited, again] = requestsOf(server, 'root');
    expect([bare(waited.results[0]), timesIn(again, 'FOUND')]).toEqual(['FOUND', 1]);
    expect(again.results[0]).toMatch(/you have had its report/);
  });

  test('status does not wait, and kill gives what the child had', async () => {
    const isStuck = meeting();
    const { server, result } = await play(
      script({
        root: [[background('stuck')], () => isStuck.met.then(() => [output('1.1', 'status')]), [output('1.1', 'kill')]],
        stuck: [{ text: 'Half.', calls: [write('a.txt')] }, () => isStuck.arrive().then(() => SILENCE)],
      }),
      { permissionMode: 'acceptEdits' },
    );
    const [, , status, killed] = requestsOf(server, 'root').map(({ results }) => results[0]);
    expect(status).toMatch(/1\.1 general-purpose is running \(thinking\)\. Turns: 2/);
    expect(killed).toMatch(/was cancelled.*Half\..*cancelled; files written: a\.txt; turns: 2; tokens: [1-9]/s);
    expect(endings(result)).toEqual({ 1: 'completed', 1.1: 'cancelled: requested' });
  });

  test.each(['agent-7', '1', '1.1.1', ''])('the id "%s" is an error that lists the real ones', async (id) => {
    const { server } = await play(
      script({ root: [[delegate('child')], [output(id, 'kill')]], child: [[delegate('below')]] }),
    );
    expect(requestsOf(server, 'root')[2].results[0]).toMatch(
      /^Error: There is no agent.*\n- 1\.1 general-purpose \(completed\)$/,
    );
  });
});
