import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { checkAnswer } from '../../src/engine/result-schema.ts';
import { troupe } from '../support/command.ts';
import { bare, endings, folderWith, MODELS, play, requestsOf, script, serverFor, stage } from '../support/scenario.ts';

const COUNT = { type: 'object', properties: { count: { type: 'integer' } }, required: ['count'] };
const ask = (output_schema) => ['Agent', { prompt: 'child', output_schema }];

test.each(MODELS)('%s: an answer that does not fit goes back with the fault, and no tool is forced', async (model) => {
  const { server, result } = await play(
    script({ root: [[ask(COUNT)]], child: ['Three.', '{"count":"3"}', '{"count": 3}'] }),
    { model },
  );
  const [first, second, third] = requestsOf(server, 'child');
  expect(first.task).toContain(JSON.stringify(COUNT));
  expect([second.notes[0], third.notes[0]]).toEqual([
    expect.stringMatching(/JSON/),
    expect.stringMatching(/count.*integer/),
  ]);
  expect(server.requests.some(({ body }) => body.tool_choice ?? body.toolConfig)).toBe(false);
  expect([result.agents[1].output, bare(requestsOf(server, 'root')[1].results[0])]).toEqual([
    { count: 3 },
    '{"count":3}',
  ]);
});

test.each([
  '```json\n{"count":3}\n```',
  'Here it is:\n\n```\n{"count":3}\n```\nThat is all.',
  '<think>So {"count":2}?</think>\n{"count":3}',
  'I checked `f() { ... }`, `if (a) {` and rows[0].\n\n{"count":3}',
  'The settings are:\n{"depth": 1}\nSo the answer is: {"count":3}',
  '```json\n{"count":3}\n```\nBy:\n```js\ncount(rows[0])\n```',
])('the JSON is found in %j', async (answer) =>
  expect((await play(() => answer, { jsonSchema: COUNT })).result.output).toEqual({ count: 3 }),
);

test.each([
  ['I could not check, but see [1].', undefined],
  ['- [ ] still to do', undefined],
  ['No {} was found.', undefined],
  ['{"found": [1, 2], "rest": ', undefined],
  ['[{"count": 1}, {"cou', undefined],
  ['<think>Perhaps {"count": 1}', undefined],
  ['They are:\n[1,\n2]\nThat is all.', [1, 2]],
  ['So: [{"count": 1}].', [{ count: 1 }]],
  ['It is:\r\n```json\r\n"yes"\r\n```', 'yes'],
  ['{"found": []}\nOnce more: {"found": []}', { found: [] }],
  ['I was unable to. An empty answer would be {"found": []}, but I could not read it.', undefined],
  ['I was unable to. An empty answer would be {"found": []}.', undefined],
  ['```json\n{"found": [1]}\n```\nFor the rest:\n```json\n{"found": []}\n```', undefined],
  ['```json\n{"found": [1,]}\n```\nFor the rest:\n```json\n{"found": []}\n```', undefined],
  ['I have {"found": [1]} for one file, and for the rest:\n{"found": []}', undefined],
  ['[1]\nor else\n[2]', undefined],
  ['Here is [\n{"count": 1}\n, {"cou', undefined],
])('the JSON in %j is %j', async (answer, output) =>
  expect((await checkAnswer(answer, async (value) => ({ output: value }))).output).toEqual(output),
);

test('any object is found after prose with brackets, and not once it is cut short', async () => {
  const prose = fc.array(fc.constantFrom('f() {', '}', 'a[0]', '[x](y)', '"', "it's", '\nSo')).map((w) => w.join(' '));
  const value = fc.record({ found: fc.jsonValue() });
  const outputOf = async (text) => (await checkAnswer(text, async (output) => ({ output }))).output;
  await fc.assert(
    fc.asyncProperty(prose, value, fc.nat(2), fc.nat(), async (words, given, indent, cut) => {
      const json = JSON.stringify(given, null, indent);
      expect(await outputOf(`See ${words}\n${json}`)).toEqual(JSON.parse(json));
      expect(await outputOf(`See ${words}\n${json.slice(0, cut % json.length)}`)).toBeUndefined();
    }),
    { seed: 6 },
  );
});

test('what a zod schema makes of the answer need not be JSON, and is made again on resume', async () => {
  const schema = z.object({ count: z.string().transform(BigInt) });
  const { engine } = await stage(() => '{"count":"3"}', { journalDir: folderWith() });
  const { runId, output } = await engine.run('root', { schema }).result;
  expect([output, (await engine.resume(runId, { schema }).result).output]).toEqual([{ count: 3n }, { count: 3n }]);
  expect((await engine.map('{item}', ['a'], { schema }).result).items[0].output).toEqual({ count: 3n });
});

test('a check that never settles does not hold up a cancel', async () => {
  const { engine } = await stage(() => '{}');
  const run = engine.run('root', { schema: z.object({}).refine(() => new Promise(() => run.cancel())) });
  expect((await run.result).status).toBe('cancelled');
});

test('three answers that do not fit fail the agent, and its parent gets them', async () => {
  const { server, result } = await play(script({ root: [[ask(COUNT)]], child: ['{}', '{}', '{"total":3}'] }));
  expect(endings(result)).toEqual({ 1: 'completed', 1.1: 'failed: invalid-result' });
  expect(result.agents[1]).not.toHaveProperty('output');
  expect(requestsOf(server, 'root')[1].results[0]).toMatch(/^Error: .*did not fit the schema.*\{"total":3\}/s);
});

test.each([[{ type: 'thing' }], [{ $ref: 'elsewhere.json' }]])(
  'the schema %j is an error for the model, and starts no child',
  async (schema) => {
    const { server, result } = await play(script({ root: [[ask(schema)]] }));
    expect([result.agents.length, server.requests[1].results[0]]).toEqual([
      1,
      expect.stringMatching(/output_schema is not a usable/),
    ]);
  },
);

test('a pattern that backtracks without end does not stop the host', async () => {
  const answers = [JSON.stringify(`${'a'.repeat(60)}!`), '"aa"'];
  const { result } = await play(({ turn }) => answers[turn], { jsonSchema: { type: 'string', pattern: '^(a+)+$' } });
  expect(result.output).toBe('aa');
});

test("a zod schema's own checks and transforms apply", async () => {
  const schema = z.object({
    count: z.number().refine((count) => count % 2 === 0, 'must be even'),
    unit: z.string().default('files'),
  });
  const { engine, server } = await stage(({ turn }) => `{"count":${turn + 3}}`);
  expect((await engine.run('root', { schema }).result).output).toEqual({ count: 4, unit: 'files' });
  expect(server.requests[1].notes[0]).toContain('count: must be even');
});

test.each([
  ['inline', JSON.stringify(COUNT)],
  ['in a file with a BOM and CRLF', 'schema.json'],
])('--json-schema %s prints the JSON alone', async (_, schema) => {
  const { env } = await serverFor(() => 'So:\n```json\n{ "count": 3 }\n```');
  const cwd = folderWith({ 'schema.json': `\uFEFF${JSON.stringify(COUNT, null, 2).replaceAll('\n', '\r\n')}\r\n` });
  const { stdout, exitCode } = await troupe(['run', 'x', '--model', 'anthropic/m', '--json-schema', schema], {
    env,
    cwd,
  });
  expect([JSON.parse(stdout), exitCode]).toEqual([{ count: 3 }, 0]);
});

test.each([
  ['{"type":', /not valid JSON/],
  ['missing.json', /missing\.json cannot be read/],
  ['empty.json', /empty\.json cannot be read: It is empty/],
  ['{"type":"thing"}', /not a usable JSON Schema/],
])('--json-schema %s is refused before any call', async (schema, message) => {
  const cwd = folderWith({ 'empty.json': '\n' });
  const { stderr, exitCode } = await troupe(['run', 'x', '--model', 'sim', '--json-schema', schema], { cwd });
  expect([stderr, exitCode]).toEqual([expect.stringMatching(message), 2]);
});
