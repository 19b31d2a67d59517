import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import {
  background,
  bash,
  callTools,
  delegate,
  endings,
  fan,
  folderWith,
  MODELS,
  meeting,
  play,
  read,
  requestsOf,
  script,
  stage,
} from '../support/scenario.ts';

const WINDOW = 8000;
const BINDING_MODEL = 'anthropic/claude-opus-5-6';
const page = (number, characters) => `<page ${number}> ${'lorem ipsum '.repeat(characters / 12)}`;
const tools = [
  {
    name: 'Page',
    description: 'Gives a page.',
    readOnly: true,
    input: z.object({ number: z.number(), characters: z.number() }),
    run: ({ number, characters }) => page(number, characters),
  },
];
const savedPathIn = (text) => /Read (\S+\.txt)/.exec(text)[1];
const reader =
  (pages, characters) =>
  ({ turn, isSummary }) => {
    if (isSummary) return { thinking: 'Summing up.', text: `SUMMARY up to ${turn}` };
    return turn < pages ? { thinking: `Next, ${turn}.`, calls: [['Page', { number: turn, characters }]] } : 'read';
  };

describe.each([...MODELS, BINDING_MODEL])('%s', (model) => {
  test('an agent reads 100 times its window, keeping its task and its latest exchange', async () => {
    const pages = (100 * WINDOW * 4) / 8000;
    const { server, result, events } = await play(reader(pages, 8000), {
      model,
      tools,
      window: WINDOW,
      contextWindow: WINDOW,
      maxTurns: 500,
    });
    expect(result).toMatchObject({ status: 'completed', agents: [{ turns: pages + 1 }] });
    expect([server.overflows, result.usage.inputTokens]).toEqual([0, server.inputTokens]);
    const turns = server.requests.filter(({ isSummary }) => !isSummary).slice(1);
    expect(turns.every(({ task, turn, results }) => task === 'root' && results[0] === page(turn - 1, 8000))).toBe(true);
    expect(turns.at(-1).raw).toContain('SUMMARY');
    expect(events.filter(({ type }) => type === 'compacted').length).toBe(server.requests.length - pages - 1);
  });

  test.each([[undefined], [10 * WINDOW]])('a window of %s is corrected by one refusal', async (contextWindow) => {
    const { server, result } = await play(reader(30, 4000), { model, tools, window: WINDOW, contextWindow });
    expect([result.status, server.overflows]).toEqual(['completed', 1]);
  });
});

test('a refusal without figures is met by smaller requests, and none is sent twice', async () => {
  const respond = reader(30, 4000);
  const { server, result } = await play(
    (request) =>
      request.raw.length > 4 * WINDOW
        ? { status: 400, error: { code: 'context_length_exceeded', message: 'Too much.' } }
        : respond(request),
    { tools },
  );
  expect([result.status, Math.max(...server.requests.map(({ attempt }) => attempt))]).toEqual(['completed', 1]);
});

test('a task that is over the real window fails at once', async () => {
  const { engine, server } = await stage(() => 'done', { window: WINDOW });
  expect([(await engine.run(page(0, 40_000)).result).reason, server.overflows]).toEqual(['context', 1]);
});

test('a model that is not known to bind its reasoning gets the escape after one refusal', async () => {
  const refusal = { status: 400, error: { message: 'This thinking block is bound to a different conversation.' } };
  const { server, result } = await play(({ body }) => (body.thinking ? 'done' : refusal), { model: 'anthropic/m' });
  expect([result.status, server.requests.length]).toEqual(['completed', 2]);
});

test('a model that calls a tool in place of a summary is asked again without tools, and the call is not run', async () => {
  const respond = reader(8, 8000);
  const { server, result, events } = await play(
    (request) => (request.isSummary && !request.toolsOff ? { calls: [bash('true')] } : respond(request)),
    { tools, contextWindow: WINDOW },
  );
  expect([result.status, server.requests.some(({ toolsOff }) => toolsOff)]).toEqual(['completed', true]);
  expect(events.some(({ tool }) => tool === 'Bash')).toBe(false);
});

test.each([
  [{ text: 'NO GOOD', stop: 'refusal' }, false],
  [{ text: 'NO GOOD', stop: 'limit' }, true],
  [{ text: '<think>NO GOOD' }, false],
])('%j is no summary, and is asked for again', async (reply, getsMoreRoom) => {
  const respond = reader(8, 4000);
  const { server, result } = await play(
    (request) => (request.isSummary && !request.toolsOff ? reply : respond(request)),
    { tools, window: WINDOW, contextWindow: WINDOW },
  );
  const [first, second] = server.requests.filter(({ isSummary }) => isSummary).map(({ body }) => body.max_tokens);
  expect([result.status, second > 2 * first, server.overflows]).toEqual(['completed', getsMoreRoom, 0]);
  expect(server.requests.some(({ raw }) => raw.includes('NO GOOD'))).toBe(false);
});

test('the message that continues a child outlives compaction word for word, and stands once', async () => {
  const respond = reader(12, 4000);
  const root = script({ root: [[delegate('child', 'small')], [['SendMessage', { to: '1.1', message: 'NEW ORDER' }]]] });
  const { server, result } = await play(
    (request) => {
      if (request.task === 'root') return root(request);
      return !request.raw.includes('NEW ORDER') && request.turn === 0 ? 'Ready.' : respond(request);
    },
    { tools, agents: { small: { description: 's', contextWindow: WINDOW } } },
  );
  const turns = requestsOf(server, 'child').slice(1);
  expect([result.agents[1].text, turns.at(-1).raw.includes('SUMMARY')]).toEqual(['read', true]);
  expect(new Set(turns.map(({ raw }) => raw.match(/NEW ORDER/g)?.length))).toEqual(new Set([1]));
});

test('a fork that compacts at once has its task once, then and later', async () => {
  let forkTurns = 0;
  const { server, result } = await play(
    (request) => {
      if (request.isSummary) return 'SUMMARY';
      if (!request.tools.includes('Agent'))
        return ++forkTurns < 8 ? { calls: [['Page', { number: forkTurns, characters: 6000 }]] } : 'done';
      const fork = ['Agent', { prompt: 'FORK TASK', subagent_type: 'small', fork: true }];
      return script({ root: [[['Page', { number: 0, characters: 30_000 }]], [fork]] })(request);
    },
    { tools, agents: { small: { description: 's', tools: ['Page'], contextWindow: WINDOW } } },
  );
  const turns = server.requests.filter(({ tools, isSummary }) => !tools.includes('Agent') && !isSummary);
  expect([result.agents[1].status, turns[0].raw.includes('SUMMARY')]).toEqual(['completed', true]);
  expect(turns.map(({ raw }) => raw.match(/FORK TASK/g).length)).toEqual(Array(8).fill(1));
});

test.each([[WINDOW], [undefined]])(
  'under a budget, input and output limit together fit a window that is given as %s',
  async (contextWindow) => {
    const respond = reader(8, 4000);
    let refusals = 0;
    const { result } = await play(
      (request) => {
        const [input, output] = [Math.ceil(request.raw.length / 4), request.body.max_tokens];
        if (input + output <= WINDOW) return respond(request);
        refusals++;
        const message = `This model's maximum context length is ${WINDOW} tokens. However, you requested ${input + output} tokens (${input} in the messages, ${output} in the completion).`;
        return { status: 400, error: { message } };
      },
      { tools, contextWindow, maxTokens: 1_000_000 },
    );
    expect([result.status, refusals]).toEqual(['completed', contextWindow ? 0 : 1]);
  },
);

test.each([
  [200, 240, WINDOW],
  [1, 400_000, undefined],
])('%i background reports of %i characters are cut for a window of %s', async (count, characters, window) => {
  const ended = meeting(count);
  let launches = 0;
  const { engine, server } = await stage(
    ({ task, isSummary }) => {
      if (isSummary) return 'SUMMARY';
      if (task !== 'root') return released.met.then(() => page(task, characters));
      if (launches++ < count / perTurn)
        return { calls: Array.from({ length: perTurn }, (_, n) => background(`${launches} ${n}`)) };
      return released.arrive() && ended.met.then(() => 'merged');
    },
    { window, contextWindow: window, maxConcurrent: 256, maxThreads: 2 },
  );
  const [released, perTurn] = [meeting(), Math.min(count, 10)];
  const run = engine.run('root');
  for await (const _ of run.events(['agent_ended'])) void ended.arrive();
  expect([(await run.result).status, server.overflows]).toEqual(['completed', 0]);
  const mail = requestsOf(server, 'root').at(-1).notes.join();
  expect([mail.length < 151_000, mail]).toEqual([true, expect.stringMatching(/reports:\n<page.*saved: Read /s)]);
});

test('each agent is held to its own window', async () => {
  const respond = reader(8, 8000);
  const { events } = await play(
    (request) =>
      request.task === 'root' ? script({ root: [[delegate('a', 'small'), delegate('b')]] })(request) : respond(request),
    { tools, agents: { small: { description: 's', contextWindow: WINDOW } } },
  );
  expect(new Set(events.filter(({ type }) => type === 'compacted').map(({ agentId }) => agentId))).toEqual(
    new Set(['1.1']),
  );
});

describe.each([
  ['in memory', () => undefined],
  ['on disk', folderWith],
])('outputs that are saved %s', (_, journalDir) => {
  test.each([
    [10, 30_000, 16_000],
    [200, 30_000, 32_000],
  ])('%i reports of %i characters fit a window of %i, and can be read in full', async (count, characters, window) => {
    let pages = '';
    const { server, result } = await play(
      ({ task, turn, results, notes, isSummary }) => {
        if (isSummary) return 'SUMMARY';
        if (task !== 'root') return `${page(task, characters)}<end of ${task}>`;
        if (turn === 0) return { calls: fan(count) };
        if (turn === 1) pages = savedPathIn([results[0], ...notes].join());
        const offset =
          turn === 1 ? 1 : !results[0].includes('<end of child 0>') && Number(/offset (\d+)/.exec(results[0])[1]);
        return offset ? { calls: [['Read', { file_path: pages, offset }]] } : 'merged';
      },
      { window, contextWindow: window, journalDir: journalDir() },
    );
    expect([result.text, server.overflows]).toEqual(['merged', 0]);
    expect(requestsOf(server, 'root')[1].results.every((text, index) => text.startsWith(`<page child ${index}>`))).toBe(
      true,
    );
  });

  test('an agent without Read pages through its own output, and nothing else', async () => {
    const { server } = await play(
      script({
        root: [
          [bash('seq 100000')],
          ({ results }) => [
            ['Read', { file_path: savedPathIn(results[0]), offset: 50_000, limit: 2 }],
            read('private.txt'),
          ],
        ],
      }),
      {
        agent: 'shell',
        agents: { shell: { description: 's', tools: ['Bash'] } },
        allowedTools: ['Bash'],
        files: { 'private.txt': 'PRIVATE' },
        journalDir: journalDir(),
      },
    );
    const [first, second, third] = server.requests;
    expect([first.tools, second.tools]).toEqual([['Bash'], ['Bash', 'Read']]);
    expect(second.results[0]).toMatch(/^1\n2\n.*\n100000\n?$/s);
    expect(third.results).toEqual([
      expect.stringMatching(/^50000\t50000\n50001\t50001\n/),
      expect.stringMatching(/^Error: /),
    ]);
    expect(third.raw).not.toContain('PRIVATE');
  });
});

describe('loops', () => {
  test('the same call with the same result is pointed out at three turns, and fails at eight', async () => {
    const { server, result } = await play(() => ({ calls: [read('f')] }), { files: { f: 'f' } });
    expect(server.requests.map(({ notes }) => /same call/.test(notes))).toEqual([
      false,
      false,
      false,
      true,
      true,
      true,
      true,
      true,
    ]);
    expect(endings(result)).toEqual({ 1: 'failed: loop' });
  });

  test('delegating the same task for the same report is a loop too', async () => {
    const { result } = await play(({ task }) => (task === 'root' ? { calls: [delegate('same')] } : 'same'));
    expect([result.reason, result.agents.length]).toEqual(['loop', 9]);
  });

  test('so is delegating it to a child that fails in the same way', async () => {
    const { result } = await play(({ task }) => (task === 'root' ? { calls: [delegate('same')] } : { status: 400 }));
    expect([result.reason, result.agents.length]).toEqual(['loop', 9]);
  });

  test('the same call with another result is none', async () => {
    const { result } = await callTools(Array(10).fill([bash('echo >> f; wc -l f')]));
    expect(result.status).toBe('completed');
  });
});

test('sim says so when a small window cost it findings', async () => {
  const files = Object.fromEntries(
    Array.from({ length: 6 }, (_, index) => [`src/${index}.js`, 'eval(x)\n'.repeat(400)]),
  );
  const { engine } = await stage(() => 'unused', { model: 'sim', files, contextWindow: WINDOW });
  expect((await engine.run('Review src/').result).text).toMatch(/^! Some results were cut/m);
});
