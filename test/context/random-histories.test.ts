import { expect, test } from 'vitest';
import { createActor } from 'xstate';
import { agentMachine } from '../../machines/agent.ts';
import { charactersOf } from '../../machines/context.ts';
import { callsOf } from '../../machines/conversation.ts';
import { recollect } from '../../machines/steps.ts';
import { NO_TOKENS } from '../../machines/usage.ts';
import { seeded } from '../support/seeded.js';

const [TASK, PREAMBLE, TURNS] = ['The task.', 3000, 25];

/** Plays the host and a server for one statechart, whose window may be wrong, and checks every request. */
function playHistory(seed) {
  const { pick, upTo, chance } = seeded(seed);
  const [window, density, tellsFigures] = [6000 + upTo(30_000), pick([0.2, 0.29, 0.5, 1]), chance(0.5)];
  const spec = {
    task: TASK,
    tools: [],
    maxTurns: 100,
    preambleCharacters: PREAMBLE,
    contextWindow: window * pick([1, 1, 30]),
  };
  const [inbox, steps] = [[], []];
  const effects = {
    send: (message) => (message.type === 'step' ? steps.push(message.step) : inbox.push(message)),
    runCalls: (reply) => inbox.push({ reply }),
    save: () => '/saved/output.txt',
  };
  const chart = createActor(agentMachine, { input: { spec, effects } }).start();
  let [history, turn] = [[], 0];

  function answer({ messages, isNewContext, summary }) {
    history = isNewContext ? messages : [...history, ...messages];
    checkShape(history);
    const tokens = Math.ceil((PREAMBLE + charactersOf(history)) * density);
    if (tokens > window) {
      const overflow = tellsFigures ? { tokens, window } : {};
      return { type: 'model-failed', failure: { reason: 'context', error: `${tokens} > ${window}` }, overflow };
    }
    const calls = Array.from({ length: 1 + upTo(pick([0, 3, 12])) }, (_, index) => ({
      type: 'call',
      id: `${turn}_${index}`,
      name: 'T',
      input: { turn },
    }));
    const parts = summary || ++turn > TURNS ? [{ type: 'text', text: 's'.repeat(1 + upTo(900)) }] : calls;
    const reply = { parts, stop: 'finished', tokens: { ...NO_TOKENS, inputTokens: tokens } };
    if (!summary) expect(recollect(TASK, PREAMBLE, steps).context.messages).toEqual(history);
    if (!summary) steps.push({ type: 'reply', reply });
    return { type: 'model-replied', reply };
  }

  function runCalls(reply) {
    const results = reply.parts.map(({ id }) => ({
      callId: id,
      text: '.'.repeat(1 + upTo(pick([50, 5000, 150_000]))),
      isError: false,
    }));
    steps.push(...results.map((result, call) => ({ type: 'result', call, ...result })));
    return { type: 'calls-finished', reply, results };
  }

  for (const next of inbox) chart.send(next.reply ? runCalls(next.reply) : answer(next));
  return { ending: chart.getSnapshot().context.ending, types: steps.map(({ type }) => type) };
}

function checkShape(history) {
  expect(history[0].text).toBe(TASK);
  for (const [index, message] of history.entries()) {
    const called = callsOf(history[index - 1]?.parts ?? []).map(({ id }) => id);
    expect((message.results ?? []).map(({ callId }) => callId)).toEqual(called);
  }
  expect(history.at(-1).role).toBe('user');
}

test('any history is made to fit, keeps calls with results, and can be rebuilt from its steps', () => {
  const seen = new Set();
  for (let seed = 0; seed < 150; seed++) {
    const { ending, types } = playHistory(seed);
    expect(ending, `seed ${seed}`).toEqual({ status: 'completed' });
    for (const type of types) seen.add(type);
  }
  expect([...seen]).toEqual(expect.arrayContaining(['cut', 'compacted']));
});
