import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { applyPatches } from 'immer';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { createEngine, openRuns } from '../../src/index.ts';
import {
  bash,
  collect,
  delegate,
  eventOf,
  fan,
  folderWith,
  MODELS,
  meeting,
  SILENCE,
  script,
  stage,
} from '../support/scenario.ts';

const echo = ({ task, notes, turn }) => `heard ${turn === 0 ? task : notes.join('|')}`;

describe.each([
  ['in memory', () => undefined],
  ['on disk', () => folderWith()],
])('%s', (_, journalDir) => {
  test.each(MODELS)('%s: the root keeps its context from turn to turn', async (model) => {
    const { engine, server, cwd } = await stage(echo, { model, journalDir: journalDir(), maxTurns: 2 });
    const chat = engine.conversation();
    const results = [];
    for (const message of ['one', 'two', 'three']) results.push(await chat.say(message).result);
    expect(results.map(({ status, text, runId }) => [status, text, runId])).toEqual(
      ['one', 'two', 'three'].map((word) => ['completed', `heard ${word}`, chat.id]),
    );
    expect(server.requests[2].raw).toMatch(/"one".*heard one.*"two".*heard two.*"three"/s);
    expect(results[2].usage.outputTokens).toBe(3);
    expect(readdirSync(cwd)).toEqual([]);
  });

  test('it goes on after turns that were cancelled at any point, or failed', async () => {
    const steps = [SILENCE, { calls: [bash('sleep 99'), delegate('child')] }, { status: 400 }, 'fine'];
    const { met, arrive } = meeting();
    const respond = ({ task }) => (task === 'child' ? SILENCE : arrive() && steps.shift());
    const { engine, server } = await stage(respond, {
      model: 'anthropic/m',
      journalDir: journalDir(),
      permissionMode: 'bypassPermissions',
    });
    const chat = engine.conversation();
    const ends = [];
    for (const until of [() => met, (run) => eventOf(run, { type: 'agent_started', agentId: '1.1' })]) {
      const run = chat.say(`message ${ends.length}`);
      await until(run);
      expect(() => chat.say('too soon')).toThrow(expect.objectContaining({ code: 'RUN_IN_USE' }));
      run.cancel();
      ends.push((await run.result).status);
    }
    ends.push((await chat.say('message 2').result).status, (await chat.say('message 3').result).text);
    expect(ends).toEqual(['cancelled', 'cancelled', 'failed', 'fine']);
    expect(server.requests.at(-1).raw).toMatch(/message 0.*message 1.*message 2.*message 3/s);
  });

  test("a turn's options are its own, and an approval for the run outlasts it", async () => {
    let asked = 0;
    const approve = () => ++asked && 'run';
    const respond = ({ results, notes }) =>
      results.length === 0 ? { calls: [bash('touch x')] } : notes.length > 0 ? 'unreachable' : '{"n": 1}';
    const { engine, server } = await stage(respond, { journalDir: journalDir(), approve });
    const chat = engine.conversation();
    await chat.say('one').result;
    const typed = await chat.say('two', { model: 'anthropic/other', schema: z.object({ n: z.number() }) }).result;
    expect(typed.output).toEqual({ n: 1 });
    expect(await chat.say('three').result).not.toHaveProperty('output');
    expect(server.requests.map(({ model }) => model).join()).toBe('m,m,other,other,m,m');
    expect(asked).toBe(1);
  });

  test('a transcript can be read during the run and after it', async () => {
    const { engine } = await stage(script({ root: [[delegate('child')]], child: [SILENCE] }), {
      journalDir: journalDir(),
    });
    const run = engine.run('root');
    await eventOf(run, { type: 'agent_state', agentId: '1.1', state: 'thinking' });
    expect(run.transcript('1.1')).toEqual([{ type: 'task', text: 'child' }]);
    expect(await run.inspect('1.1')).toMatchObject({ agentId: '1.1', state: 'thinking' });
    run.cancel('1.1');
    await run.result;
    expect(run.transcript().map(({ type }) => type)).toEqual(['task', 'call', 'result', 'text']);
    expect(await run.inspect()).toBeUndefined();
    expect(() => run.transcript('9')).toThrow(expect.objectContaining({ code: 'UNKNOWN_AGENT' }));
  });
});

test('another engine takes up a recorded conversation, and a mention goes through its root', async () => {
  const journalDir = folderWith();
  const { engine, server, cwd } = await stage(echo, { journalDir });
  await engine.conversation().say('one').result;
  const other = await createEngine({ model: 'openai-compatible/m', env: server.env, cwd, journalDir });
  const { text, agents } = await other.conversation({ resume: 'last' }).say('@Explore look').result;
  await other[Symbol.asyncDispose]();
  expect([text, agents[0].type]).toEqual([expect.stringMatching(/^heard Have the subagent "Explore".*look$/s), 'main']);
  expect(openRuns({ journalDir }).list()).toHaveLength(1);
  expect(() => other.run('more')).toThrow(expect.objectContaining({ code: 'ENGINE_CLOSED' }));
});

test('a cap covers the whole conversation', async () => {
  const { engine } = await stage(() => ({ text: 'ok', inputTokens: 4000 }));
  const chat = engine.conversation({ maxTokens: 7000 });
  const first = await chat.say('one').result;
  expect([first.status, (await chat.say('two').result).status]).toEqual(['completed', 'exhausted']);
});

test('patches rebuild each snapshot, through JSON, up to the end of the run', async () => {
  const slow = ({ task, turn }) => ({ calls: task === 'root' && turn === 0 ? fan(6) : [], text: 'ok', delayMs: 80 });
  const { engine } = await stage(slow, { maxConcurrent: 2 });
  const updates = await collect(engine.run('root').updates());
  let copy = {};
  for (const { snapshot, patches } of updates) {
    copy = applyPatches(copy, JSON.parse(JSON.stringify(patches)));
    expect(copy).toEqual(snapshot);
  }
  expect(Object.values(copy.agents).map(({ state }) => state)).toEqual(Array(7).fill('completed'));
  expect(updates.flatMap(({ patches }) => patches)).toContainEqual({
    op: 'replace',
    path: ['agents', '1', 'state'],
    value: 'completed',
  });
});

test('an earlier child can be messaged as soon as a turn is said, and the last turn cannot cancel this one', async () => {
  const respond = ({ task, turn }) => (task === 'one' && turn === 0 ? { calls: [delegate('child')] } : 'ok');
  const chat = (await stage(respond)).engine.conversation();
  const first = chat.say('one');
  await first.result;
  const second = chat.say('two');
  expect(await second.send('again', '1.1')).toBe('sent');
  first.cancel();
  expect((await second.result).agents).toMatchObject([{ status: 'completed' }, { status: 'completed', turns: 2 }]);
});

test.each([{ contextWindow: 8000 }, { window: 8000 }])(
  'a message that overflows %j costs only its own turn',
  async (options) => {
    const { engine, server } = await stage(() => 'ok', options);
    const chat = engine.conversation();
    const ends = [];
    for (const message of ['one', 'log '.repeat(40_000), 'three']) ends.push((await chat.say(message).result).status);
    expect(ends).toEqual(['completed', 'failed', 'completed']);
    expect(server.requests.at(-1).raw).toMatch(/"one".*"ok".*"three"/s);
  },
);

test('the model is told that a request was stopped', async () => {
  const { engine, server } = await stage(() => 'ok');
  const chat = engine.conversation();
  await chat.say('delete everything', { signal: AbortSignal.abort() }).result;
  await chat.say('hello').result;
  expect(server.requests[0].raw).toMatch(/delete everything.*stopped the request above.*hello/s);
});

test('no turn lifts a ban, changes the root, or leaves its own powers to a resumed conversation', async () => {
  const respond = ({ results }) => (results.length > 0 ? results[0] : { calls: [bash('touch x')] });
  const { engine, cwd } = await stage(respond, { journalDir: folderWith() });
  const bold = { permissionMode: 'bypassPermissions' };
  await engine.conversation({ disallowedTools: ['Bash'] }).say('one', { ...bold, disallowedTools: ['Read'] }).result;
  await engine.conversation().say('two', { ...bold, signal: AbortSignal.abort() }).result;
  const resumed = engine.conversation({ resume: 'last' });
  expect((await resumed.say('three').result).text).toContain('denied');
  expect(readdirSync(cwd)).toEqual([]);
  expect(() => resumed.say('four', { agent: 'Explore' })).toThrow('agent cannot change');
});

test.each([[new Set(['text'])], [['txt']]])('events(%j) throws at once', async (types) => {
  const run = (await stage(() => 'ok')).engine.run('root');
  expect(() => run.events(types)).toThrow(expect.objectContaining({ code: 'INVALID_OPTION' }));
});

test('a conversation sees a turn that was added to its journal in the meantime', async () => {
  const { engine, server } = await stage(() => 'Noted.', { journalDir: folderWith() });
  const first = engine.conversation();
  await first.say('alpha').result;
  await first.say('beta').result;
  await engine.conversation({ resume: first.id }).say('gamma').result;
  const { agents } = await first.say('delta').result;
  expect(server.requests.at(-1).raw).toMatch(/alpha.*beta.*gamma.*delta/);
  expect(agents[0].turns).toBe(4);
});

test('a conversation adds no turn to a journal that was damaged since its last', async () => {
  const journalDir = folderWith();
  const { engine } = await stage(() => 'Noted.', { journalDir });
  const chat = engine.conversation();
  await chat.say('alpha').result;
  const path = `${journalDir}/${chat.id}/journal.jsonl`;
  // A file's times move in ticks of a few milliseconds.
  const { ctimeMs } = statSync(path);
  while (statSync(path).ctimeMs === ctimeMs) writeFileSync(path, readFileSync(path, 'utf8').replace('Noted', 'Voted'));
  expect(() => chat.say('beta')).toThrow(expect.objectContaining({ code: 'DAMAGED_JOURNAL' }));
});
