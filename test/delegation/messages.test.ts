import { describe, expect, test } from 'vitest';
import { workOf } from '../../src/index.ts';
import {
  BUSYWORK,
  background,
  bare,
  delegate,
  endings,
  eventOf,
  MODELS,
  meeting,
  play,
  requestsOf,
  SILENCE,
  script,
  stage,
} from '../support/scenario.ts';

const send = (to, message) => ['SendMessage', { to, message }];

describe.each(MODELS)('%s', (model) => {
  test.each([
    ['a call', [BUSYWORK]],
    ['its answer', 'First answer.'],
  ])('a child that is making %s reads a message before it goes on', async (_, firstReply) => {
    const [isThinking, isSent] = [meeting(), meeting()];
    const { server, result } = await play(
      script({
        root: [
          [background('child')],
          () => isThinking.met.then(() => [send('1.1', 'STEER')]),
          () => isSent.arrive().then(() => 'Waiting.'),
        ],
        child: [() => isThinking.arrive() && isSent.met.then(() => firstReply), 'Steered.'],
      }),
      { model },
    );
    expect(requestsOf(server, 'child').map(({ notes }) => notes.join().includes('STEER'))).toEqual([false, true]);
    expect(result.agents[1]).toMatchObject({ status: 'completed', text: 'Steered.' });
  });

  test('a child that has ended goes on with its context, under its id', async () => {
    const { server, result } = await play(
      script({
        root: [[delegate('child')], [send('1.1', 'And then?')]],
        child: [{ thinking: 'Hm.', calls: [BUSYWORK] }, 'One.', 'Two.'],
      }),
      { model },
    );
    const [, before, after] = requestsOf(server, 'child');
    expect(after.raw).toMatch(/One\..*And then\?/);
    expect(after.history.length).toBe(before.history.length + 2);
    expect(requestsOf(server, 'root').map(({ results }) => results.map(bare))).toEqual([[], ['One.'], ['Two.']]);
    expect(result.agents).toMatchObject([{ id: '1' }, { id: '1.1', turns: 3, text: 'Two.' }]);
    expect(result.usage.inputTokens).toBe(server.inputTokens);
  });
});

test('a child that ran out of turns gets a fresh allowance with a message', async () => {
  const { result } = await play(
    script({
      root: [[delegate('child', 'brief')], [send('1.1', 'Finish.')]],
      child: [[BUSYWORK], [BUSYWORK], 'Partly.', [BUSYWORK], 'Wholly.'],
    }),
    { agents: { brief: { description: 'b', maxTurns: 3 } } },
  );
  expect(result.agents[1]).toMatchObject({ status: 'completed', text: 'Wholly.', turns: 5 });
});

test('a child with one turn can complete again', async () => {
  const { server, result } = await play(
    script({ root: [[delegate('child', 'brief')], [send('1.1', 'More.')]], child: ['One.', 'Two.'] }),
    { agents: { brief: { description: 'b', maxTurns: 1 } } },
  );
  expect(result.agents[1]).toMatchObject({ status: 'completed', text: 'Two.' });
  expect(requestsOf(server, 'child')[1].toolsOff).toBe(false);
});

test("a child's finished report stays in the result when it is continued", async () => {
  const { result } = await play(
    script({ root: [[delegate('child')], [send('1.1', 'More.')], { status: 400 }], child: ['One.', { status: 400 }] }),
  );
  expect(result.agents[1]).toMatchObject({ status: 'failed', text: '', earlierTexts: ['One.'] });
  expect(workOf(result.agents[0], result.agents.slice(1))).toContain('One.');
});

test('a message that comes in the last turn is reported as unread, and is read if the child goes on', async () => {
  const [isThinking, isSent] = [meeting(), meeting()];
  const { server } = await play(
    script({
      root: [
        [background('child', 'brief')],
        () => isThinking.met.then(() => [send('1.1', 'LATE')]),
        () => isSent.arrive().then(() => [['AgentOutput', { agent_id: '1.1' }]]),
        [send('1.1', 'Go on.')],
      ],
      child: [[BUSYWORK], () => isThinking.arrive() && isSent.met.then(() => 'Partly.')],
    }),
    { agents: { brief: { description: 'b', maxTurns: 2 } } },
  );
  expect(requestsOf(server, 'root')[3].results[0]).toContain('messages that it never read: 1');
  expect(requestsOf(server, 'child')[2].notes.join()).toMatch(/LATE.*Go on/s);
});

test('two messages at once to a child that has ended start it once, and both are read', async () => {
  const { server, result } = await play(
    script({ root: [[delegate('child')], [send('1.1', 'ONE'), send('1.1', 'TWO')]] }),
  );
  expect(
    requestsOf(server, 'child')
      .at(-1)
      .raw.match(/ONE|TWO/g),
  ).toEqual(['ONE', 'TWO']);
  expect(endings(result)).toEqual({ 1: 'completed', 1.1: 'completed' });
});

test.each([
  [true, /^Sent/, 1],
  [false, /^Error: There is no agent "1.2"/, 0],
])('with allowSubagentCommunication %s, a sibling is told %s', async (allowSubagentCommunication, answer, times) => {
  const [isThinking, isSent] = [meeting(), meeting()];
  const { server } = await play(
    script({
      root: [[delegate('a', 'peer'), delegate('b', 'peer')]],
      a: [() => isThinking.met.then(() => [send('1.2', 'HELLO')]), () => isSent.arrive().then(() => 'done')],
      b: [() => isThinking.arrive() && isSent.met.then(() => [BUSYWORK])],
    }),
    { agents: { peer: { description: 'p', allowSubagentCommunication } } },
  );
  expect(requestsOf(server, 'a')[1].results[0]).toMatch(answer);
  expect(requestsOf(server, 'b')[1].raw.split('your sibling 1.1 (peer):\\nHELLO')).toHaveLength(times + 1);
});

test('a full mailbox, an empty message and an overlong one are refused', async () => {
  const isThinking = meeting();
  const flood = Array.from({ length: 33 }, (_, index) => send('1.1', `${index}`));
  const { server } = await play(
    script({
      root: [
        [background('deaf')],
        () => isThinking.met.then(() => [...flood, send('1.1', ' '), send('1.1', 'x'.repeat(100_001))]),
        [['AgentOutput', { agent_id: '1.1', action: 'kill' }]],
      ],
      deaf: [() => isThinking.arrive().then(() => SILENCE)],
    }),
  );
  expect(requestsOf(server, 'root')[2].results.slice(31)).toEqual(
    [/^Sent/, /32 unread messages/, /is empty/, /over 100000 characters/].map((text) => expect.stringMatching(text)),
  );
});

test('the host steers any agent, wakes a sleeping root, and continues a child', async () => {
  const [isThinking, release] = [meeting(), meeting()];
  const { engine, server } = await stage(
    script({
      root: [[delegate('quick'), background('slow')], 'Waiting.'],
      slow: [() => isThinking.arrive() && release.met.then(() => [BUSYWORK])],
      quick: ['One.', 'AGAIN'],
    }),
  );
  const run = engine.run('root');
  await expect
    .poll(() => requestsOf(server, 'root').length === 2 && run.snapshot().agents[1].state)
    .toBe('waitingForChildren');
  await isThinking.met;
  const isAwake = eventOf(run, { type: 'turn_ended', agentId: '1' });
  expect([await run.send('TO ROOT'), await run.send('TO SLOW', '1.2')]).toEqual(['sent', 'sent']);
  await isAwake;
  expect(await run.send('Once more.', '1.1')).toBe('sent');
  await expect(run.send('x', '1.9')).rejects.toMatchObject({ code: 'UNKNOWN_AGENT' });
  release.arrive();
  await run.result;
  expect(requestsOf(server, 'root')[2].notes.join()).toContain('Message from the user:\nTO ROOT');
  expect(requestsOf(server, 'slow')[1].notes.join()).toContain('TO SLOW');
  expect(requestsOf(server, 'root').at(-1).raw).toContain('AGAIN');
  expect([await run.send('Late.'), await run.send('Late.', '1.1')]).toEqual(['ended', 'ended']);
});
