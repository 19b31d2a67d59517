import { execa } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { EventStream, MAX_UNREAD_EVENTS } from '../../src/engine/events.ts';
import { createEngine, defineTool } from '../../src/index.ts';
import { callTools, collect, fan, meeting, play, SILENCE, stage } from '../support/scenario.ts';

const input = z.object({ id: z.string().describe('As in T-1.') });

test("a host's tool gets checked input, and its value or its error goes to the model", async () => {
  const run = ({ id }, { agentId }) => (id === 'T-1' ? { id, agentId } : Promise.reject(new Error('No such ticket.')));
  const tools = [defineTool({ name: 'Ticket', description: 'Reads a ticket.', input, run })];
  const { results, server } = await callTools([['T-1', 'T-2', 3].map((id) => ['Ticket', { id }])], { tools });
  expect(results[0]).toEqual([
    '{"id":"T-1","agentId":"1"}',
    'Error: No such ticket.',
    expect.stringMatching(/id: .*expected string/),
  ]);
  expect(server.requests[0].body.tools.at(-1).function.parameters.properties.id.description).toBe('As in T-1.');
});

test("a host's tool needs approval unless it is read-only, and a throwing approver allows nothing", async () => {
  const tool = (name, readOnly) => defineTool({ name, description: '', input, readOnly, run: () => 'ran' });
  const { results } = await callTools([['Look', 'Touch'].map((name) => [name, { id: '' }])], {
    tools: [tool('Look', true), tool('Touch', false)],
    permissionMode: 'default',
    approve: () => Promise.reject(new Error('The prompt broke.')),
  });
  expect(results[0]).toEqual(['ran', 'Error: The prompt broke.']);
});

test("a run's signal cancels it and aborts its tools, even one that never returns", async () => {
  const controller = new AbortController();
  let toolSignal = null;
  const run = (_, { signal }) => {
    toolSignal = signal;
    controller.abort();
    return new Promise(() => {});
  };
  const { engine, server } = await stage(() => ({ calls: [['Hang', { id: '' }]] }), {
    tools: [defineTool({ name: 'Hang', description: '', input, readOnly: true, run })],
  });
  expect((await engine.run('root', { signal: controller.signal }).result).status).toBe('cancelled');
  expect(toolSignal.aborted).toBe(true);
  expect((await engine.run('root', { signal: controller.signal }).result).status).toBe('cancelled');
  expect(server.requests).toHaveLength(1);
});

test("runs share an engine's slots, and each has its own settings and result", async () => {
  const { engine, server } = await stage(({ task, model }) => ({ text: `${task} on ${model}`, delayMs: 20 }), {
    maxConcurrent: 1,
  });
  const results = await Promise.all([engine.run('a').result, engine.run('b', { model: 'anthropic/other' }).result]);
  expect(results.map(({ text }) => text)).toEqual(['a on m', 'b on other']);
  expect(server.peakOpen).toBe(1);
});

test('a snapshot is frozen, and shares what has not changed', async () => {
  const childIsThinking = meeting();
  const { engine } = await stage(
    ({ task }) => (task === 'root' ? { calls: fan(2) } : childIsThinking.arrive().then(() => SILENCE)),
    {
      maxConcurrent: 1,
    },
  );
  const run = engine.run('root');
  await childIsThinking.met;
  const before = run.snapshot();
  expect(Object.values(before.agents).map(({ state }) => state)).toEqual(['waitingForChildren', 'thinking', 'queued']);
  run.cancel('1.2');
  await expect.poll(() => run.snapshot().agents['1.2'].state).toBe('cancelled');
  expect(run.snapshot().agents['1.1']).toBe(before.agents['1.1']);
  expect(Object.isFrozen(before.agents['1.2'].usage)).toBe(true);
});

test('closing an engine cancels its runs and refuses new ones; a late reader still gets the result', async () => {
  const { engine } = await stage(() => SILENCE);
  const run = engine.run('root');
  await engine.close();
  expect(await collect(run.events())).toMatchObject([{ type: 'result', status: 'cancelled' }]);
  expect(() => engine.run('more')).toThrow(expect.objectContaining({ code: 'ENGINE_CLOSED' }));
});

test('a reader gets a whole burst, but one that falls behind holds a bounded queue, and still gets the result', async () => {
  const stream = new EventStream('run', false);
  const events = stream.read();
  const clock = vi.spyOn(Date, 'now');
  onTestFinished(() => clock.mockRestore());
  for (const now of [0, 0, 5000]) {
    clock.mockReturnValue(now);
    for (let count = 0; count < MAX_UNREAD_EVENTS; count++) stream.emit({ type: 'warning', message: '' });
  }
  stream.emit({ type: 'result' });
  const received = await collect(events);
  expect([received.length, received.at(-1).seq]).toEqual([2 * MAX_UNREAD_EVENTS + 1, 3 * MAX_UNREAD_EVENTS + 1]);
});

test.each([
  [{ maxConcurent: 2 }, 'INVALID_OPTION', 'Did you mean "maxConcurrent"?'],
  [{ maxDepth: -1 }, 'INVALID_OPTION', 'maxDepth must be a whole number from 0 to 1000.'],
  [{ cwd: '/no/such/folder' }, 'INVALID_OPTION', 'cwd must be a folder'],
  [{ model: 'anthropic/m', env: { ANTHROPIC_API_KEY: '…' } }, 'MISSING_KEY', 'a character that no key has'],
  [{ model: 'anthropic/m' }, 'MISSING_KEY', 'ANTHROPIC_API_KEY'],
  [{ tools: [{ name: 'Read', description: '', input, run() {} }] }, 'INVALID_TOOL', 'Two tools are named "Read"'],
  [{ tools: [{ name: 'a b', description: '', input, run() {} }] }, 'INVALID_TOOL', 'needs a name'],
  [{ tools: [{ name: 'A', description: '', input: z.string(), run() {} }] }, 'INVALID_TOOL', 'zod 4 object'],
])('%o is refused with a code', async (options, code, message) => {
  await expect(createEngine({ env: {}, ...options })).rejects.toMatchObject({
    code,
    message: expect.stringContaining(message),
  });
});

test('an idle engine keeps no process alive, even if it is never closed', async () => {
  const { server, cwd } = await stage(({ task, turn }) => (task === 'root' && turn === 0 ? { calls: fan(2) } : 'done'));
  const script = `import { createEngine } from 'troupe-engine';
    const engine = await createEngine({ model: 'anthropic/m', timeoutMs: 600_000, cwd: ${JSON.stringify(cwd)} });
    const { status } = await engine.run('root').result;
    await new Promise(setImmediate);
    process.once('beforeExit', () => console.log(status, process.listenerCount('SIGINT')));`;
  const { stdout } = await execa(process.execPath, ['--input-type=module', '-e', script], {
    extendEnv: false,
    env: server.env,
    timeout: 20_000,
  });
  expect(stdout).toBe('completed 0');
});

test('a key that is streamed in pieces is still hidden', async () => {
  const { events } = await play(({ headers }) => ({ text: headers['x-api-key'].match(/.{1,9}/g), gapMs: 70 }), {
    model: 'anthropic/m',
  });
  expect(events.flatMap(({ type, text }) => (type === 'text' ? text : [])).join('')).toBe('[key]');
});
