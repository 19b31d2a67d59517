import { expect, test } from 'vitest';
import { callTools, delegate, endings, meeting, playCalls, requestsOf, script, stage } from '../support/scenario.ts';

const asking = (...questions) => ['AskUserQuestion', { questions: questions.map((question) => ({ question })) }];
const agents = { clerk: { description: 'Asks.', prompt: 'Ask.', tools: 'Read, ask_user_question' } };

test('questions are put one at a time, until one is passed over', async () => {
  const heard = [];
  const ask = ({ question }) => (heard.push(question) === 1 ? ' Postgres ' : undefined);
  const { results } = await callTools([[asking('Which store?', 'Which port?', 'Which user?')]], { ask });
  expect(heard).toEqual(['Which store?', 'Which port?']);
  expect(results[0][0]).toMatch(/^Which store\?\nThe user answers: Postgres\n\nWhich port\?\nThe user gave no answer/);
});

test('with nobody to ask, the tool is neither offered nor run', async () => {
  const { results, server } = await callTools([[asking('Which store?')]]);
  expect(server.requests[0].tools).not.toContain('AskUserQuestion');
  expect(results[0][0]).toMatch(/not available/);
});

test('a subagent may ask only by name, and lends its slot while it waits', async () => {
  const [both, requests] = [meeting(2), []];
  const ask = (request) => {
    requests.push(request);
    return both.arrive().then(() => `for ${request.agentId}`);
  };
  const offer = ['AskUserQuestion', { questions: [{ question: 'A?', header: 'x', options: [{ label: 'Yes' }] }] }];
  const { got, server } = await playCalls(
    { root: [delegate('a', 'clerk'), delegate('b', 'clerk'), delegate('c')], a: [offer], b: [asking('B?')] },
    { ask, agents, maxConcurrent: 1 },
  );
  expect([got('a'), got('b')]).toEqual([['A?\nThe user answers: for 1.1'], ['B?\nThe user answers: for 1.2']]);
  expect(requests[0]).toMatchObject({ ancestry: ['main', 'clerk'], options: [{ label: 'Yes', description: '' }] });
  expect(requestsOf(server, 'c')[0].tools).not.toContain('AskUserQuestion');
});

test('a cancel ends a run whose question is never answered, and withdraws the question', async () => {
  const [asked, signals] = [meeting(), []];
  const ask = (_, { signal }) => {
    signals.push(signal);
    asked.arrive();
    return new Promise(() => {});
  };
  const { engine } = await stage(script({ root: [[asking('Well?')]] }), { ask });
  const run = engine.run('root');
  await asked.met;
  run.cancel();
  expect(endings(await run.result)).toEqual({ 1: 'cancelled: requested' });
  expect(signals[0].aborted).toBe(true);
});

test('a host that throws at one question keeps its earlier answers, and is warned', async () => {
  const ask = ({ question }) => (question === 'A?' ? 'Yes' : Promise.reject(new Error('No window')));
  const { results, events } = await callTools([[asking('A?', 'B?')]], { ask });
  expect(results[0][0]).toMatch(/answers: Yes\n\nB\?\nThe user gave no answer/);
  expect(events.find(({ type }) => type === 'warning').message).toContain('No window');
});
