import { expect, test } from 'vitest';
import { createEngine } from '../../src/index.ts';
import { callTools, folderWith, MODELS, play, stage } from '../support/scenario.ts';

const nested = (levels) => `${'{"a":'.repeat(levels)}1${'}'.repeat(levels)}`;
const never = () => expect.fail('No model call was due.');

test('arguments may be nested 100 deep, and a deeper call is refused to the model', async () => {
  const todo = (levels) => ['TodoWrite', `{"todos":[],"extra":${nested(levels - 1)}}`];
  const { results, result } = await callTools([[todo(100), todo(101), todo(20_000)]]);
  expect(results[0].map((text) => text.includes('nested too deep'))).toEqual([false, true, true]);
  expect(result.status).toBe('completed');
});

test("a host provider's call that is nested too deep is refused to it", async () => {
  const deep = { calls: [{ name: 'Read', input: JSON.parse(nested(101)) }] };
  const reply = ({ messages }) => messages.at(-1).results[0]?.text ?? deep;
  const { result } = await play(never, { model: 'own/m', providers: { own: { reply } } });
  expect(result.text).toContain('nested too deep');
});

test.each([
  ['returned', () => 'x'.repeat(4_000_001)],
  ['streamed', (_, { onText }) => new Promise(() => onText('x'.repeat(4_000_001)))],
])("a host provider's reply may not be over 4 million characters, %s", async (_, reply) => {
  const { result } = await play(never, { model: 'own/m', providers: { own: { reply } } });
  expect(result).toMatchObject({ reason: 'oversized', text: '' });
});

test("an agent whose id is too long for a file's name can save an output, and read it", async () => {
  const respond = ({ task, turn, results: [result = ''] }) => {
    const depth = Number(task) || 0;
    if (depth < 130) return turn === 0 ? { calls: [['Agent', { prompt: `${depth + 1}` }]] } : result.split('\n')[0];
    if (turn === 0) return { calls: [['Bash', { command: 'seq 100001 200000' }]] };
    return turn === 1 ? { calls: [['Read', { file_path: /\/\S+\.txt/.exec(result)[0], offset: 50_000 }]] } : result;
  };
  const options = { maxDepth: 130, maxThreads: 2, journalDir: folderWith(), allowedTools: ['Bash'] };
  expect((await play(respond, options)).result).toMatchObject({ status: 'completed', text: '50000\t150000' });
});

test.each(MODELS)('half of a surrogate pair from %s is not sent back', async (model) => {
  const reply = { text: 'half \ud83d, text \\ud83d, whole 😀', calls: [['TodoWrite', { todos: [] }]] };
  const { server } = await play(({ turn }) => (turn === 0 ? reply : 'done'), { model });
  expect(server.requests[1].raw).toContain('half \ufffd, text \\\\ud83d, whole 😀');
});

test.each(MODELS)('a reply of %s may not hold more than 5,000 calls', async (model) => {
  const { result } = await play(() => ({ calls: Array(5001).fill(['Read', {}]) }), { model });
  expect(result).toMatchObject({ reason: 'oversized', error: expect.stringContaining('5000 tool calls') });
});

test.each([
  ['nested too deep', nested(20_000)],
  ['more than one answer', Array.from({ length: 51 }, (_, index) => `[${index}]`).join('\n')],
])('an answer does not fit its schema when it is or holds: %s', async (fault, answer) => {
  const { result } = await play(() => answer, { jsonSchema: { type: 'object' }, journalDir: folderWith() });
  expect(result).toMatchObject({ reason: 'invalid-result', error: expect.stringContaining(fault) });
});

test('a run that is too large or too deep is refused before it starts', async () => {
  const { engine } = await stage(never);
  const [long, jsonSchema] = ['x'.repeat(32_000_001), JSON.parse(nested(20_000))];
  expect(() => engine.run(long)).toThrow(/task has 32000001 characters/);
  expect(() => engine.conversation().say(long)).toThrow(/message has 32000001 characters/);
  expect(() => engine.run('x', { appendSystemPrompt: long })).toThrow(/at most 32000000/);
  expect(() => engine.run('x', { disallowedTools: [`Read(${'a'.repeat(2001)})`] })).toThrow(/2000 characters/);
  expect(() => engine.run('x', { jsonSchema })).toThrow(/100 levels/);
  expect(() => engine.map('{item}', [{ item: 'x', jsonSchema }])).toThrow(/100 levels/);
  expect(() => engine.map('{item}'.repeat(1000), ['x', 'x'.repeat(32_001)])).toThrow(/item 2 has 32001000/);
  expect(() => engine.map('{item}', Array(9).fill(long.slice(1)))).toThrow(/characters in all/);
});

test.each(['agents', 'hooks', 'mcpServers'])('the option %s may not be nested without end', async (name) => {
  const options = { model: 'sim', env: {}, [name]: JSON.parse(nested(20_000)) };
  await expect(createEngine(options)).rejects.toThrow(`${name} must be nested at most 100 levels deep`);
});
