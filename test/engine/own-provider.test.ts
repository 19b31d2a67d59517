import { expect, onTestFinished, test } from 'vitest';
import { createEngine } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing/index.ts';
import { collect, eventOf, folderWith } from '../support/scenario.ts';

async function engineWith(options) {
  const engine = await createEngine({ env: {}, cwd: folderWith({ 'a.txt': 'inside' }), ...options });
  onTestFinished(() => engine.close());
  return engine;
}

const own = (reply, options) => engineWith({ model: 'mine/big/one', providers: { mine: { reply } }, ...options });

test('a scripted model drives real agents and tools, and is labelled as simulated', async () => {
  const model = scriptedModel({
    '': [
      { calls: [{ name: 'Agent', input: { prompt: 'Read a', subagent_type: 'quick' } }] },
      ({ results }) => results[0].text,
    ],
    Read: [
      { calls: [{ name: 'Read', input: { file_path: 'a.txt' } }] },
      ({ results: [{ tool, text }] }) => `${tool}: ${text}`,
    ],
  });
  const engine = await engineWith({ ...model.options, agents: { quick: { description: 'd', model: 'haiku' } } });
  expect(await engine.run('Go').result).toMatchObject({
    simulated: true,
    text: expect.stringMatching(/^Read: 1\tinside/),
  });
  expect(model.requests.map(({ task, turn }) => `${task} ${turn}`)).toEqual(['Go 0', 'Read a 0', 'Read a 1', 'Go 1']);
});

test('a turn that the script lacks fails its agent by name', async () => {
  const engine = await engineWith(scriptedModel({ Other: ['x'] }).options);
  expect((await engine.run('Go').result).error).toContain('no reply 1 for the task "Go"');
});

test("a host's provider streams, reports usage, and has its passing faults retried", async () => {
  const seen = [];
  function reply({ model, maxOutputTokens }, { onText }) {
    seen.push([model, maxOutputTokens]);
    onText(seen.length === 1 ? 'void' : 'streamed');
    if (seen.length === 1) throw Object.assign(new Error('busy'), { status: 503 });
    return { usage: { inputTokens: 1_000_000 } };
  }
  const engine = await own(reply, {
    models: { 'mine/big/one': { input: 2, output: 1 } },
    maxCost: 5,
    maxOutputTokens: 99,
  });
  const events = await collect(engine.run('Go').events(['retry']));
  expect(events).toMatchObject([
    { error: 'HTTP 503: busy' },
    { text: 'streamed', simulated: false, usage: { costUsd: 2 } },
  ]);
  expect(seen).toEqual(Array(2).fill(['big/one', 99]));
});

test.each([
  [() => JSON.parse('{'), /The provider failed: .*JSON/],
  [() => undefined, /its reply is wrong at the top/],
  [() => ({ calls: [{ tool: 'Read' }] }), /its reply is wrong at calls\.0\.name/],
  [() => ({ calls: [{ name: 'Read', input: { n: 1n } }] }), /BigInt/],
])('a faulty provider fails its agent, and nothing else: %#', async (reply, message) => {
  const engine = await own(reply);
  expect(await engine.run('Go').result).toMatchObject({
    status: 'failed',
    reason: 'provider',
    error: expect.stringMatching(message),
  });
});

test('a provider that never answers is retried, and holds up no cancel', async () => {
  const engine = await own(() => new Promise(() => {}), { idleTimeoutMs: 50 });
  const run = engine.run('Go');
  expect(await eventOf(run, { type: 'retry' })).toMatchObject({ reason: 'stalled' });
  await eventOf(run, { type: 'agent_state', state: 'thinking' });
  run.cancel();
  expect((await run.result).status).toBe('cancelled');
});
