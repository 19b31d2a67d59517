import { expect, test } from 'vitest';
import { priceOf, totalTokens } from '../../src/index.ts';
import { delegate, fan, folderWith, MODELS, play, read, script, stage } from '../support/scenario.ts';

const PRICE = { input: 3, output: 15 };
const models = Object.fromEntries(MODELS.map((model) => [model, PRICE]));
const ITEMS = Array.from({ length: 200 }, (_, index) => `item ${String(index).padStart(3, '0')}`);
const files = { 'a.txt': 'some text\n'.repeat(400) };
const reader = ({ turn }) => ({ text: Array(50).fill('word '), calls: turn < 3 ? [read('a.txt')] : [], delayMs: 5 });
const billed = ({ inputTokens, outputTokens }) => ({
  maxTokens: inputTokens + outputTokens,
  maxCost: (inputTokens * PRICE.input + outputTokens * PRICE.output) / 1e6,
});
const limitOf = ({ body }) =>
  body.max_tokens ?? body.max_completion_tokens ?? body.max_output_tokens ?? body.generationConfig?.maxOutputTokens;

test.each([
  ['maxCost', 'cost', 'anthropic/m'],
  ['maxTokens', 'tokens', 'openai-compatible/m'],
])('%s for a tenth of 200 items buys most of that tenth, and the rest can be resumed', async (cap, reason, model) => {
  const options = { model, models, files, maxConcurrent: 64, maxThreads: 2, journalDir: folderWith() };
  const { engine, server } = await stage(reader, options);
  await engine.map('Do {item}', ['item one']).result;
  const each = billed(server)[cap];
  const limit = cap === 'maxTokens' ? Math.round(20 * each) : 20 * each;

  const run = engine.map('Do {item}', ITEMS, { [cap]: limit });
  const result = await run.result;
  expect(result).toMatchObject({ status: 'exhausted', reason });
  expect(billed(server)[cap] - each).toBeLessThanOrEqual(limit);
  expect(result.items.map(({ item }) => item)).toEqual(ITEMS);
  expect(result.items.filter(({ status }) => status === 'completed').length).toBeGreaterThanOrEqual(16);

  const resumed = await engine.resume(run.id, { [cap]: 100 * limit }).result;
  expect(resumed.text).toBe('200 of 200 items completed.');
  expect(server.requests.length).toBeLessThan(201 * 4 + 5);
  expect(resumed.usage.costUsd).toBeCloseTo(billed(server).maxCost * (200 / 201), 1);
});

test.each(MODELS)('%s: replies that use their whole limit, all at once, stay within the cap', async (model) => {
  const greedy = (request) =>
    request.task === 'root'
      ? { calls: fan(30) }
      : { calls: [read('a.txt')], outputTokens: limitOf(request), delayMs: 20 };
  const { server, result } = await play(greedy, { model, models, files, maxCost: 2, maxConcurrent: 30, maxThreads: 2 });
  expect(result).toMatchObject({ status: 'exhausted', reason: 'cost' });
  expect(billed(server).maxCost).toBeLessThanOrEqual(2.001);
  expect(result.usage.costUsd).toBeGreaterThan(1.9);
});

test.each(MODELS)('%s: a stream that is cut is paid for, and each retry needs room of its own', async (model) => {
  const cut = () => ({ text: Array(100).fill('seventy characters '.repeat(4)), fault: 'cut' });
  const { server, result } = await play(cut, { model, maxTokens: 6500, maxOutputTokens: 2000 });
  expect(result).toMatchObject({ status: 'exhausted', reason: 'tokens' });
  expect(server.requests).toHaveLength(2);
  expect(result.usage.outputTokens).toBeGreaterThan(2 * 900);
});

test('the input of a response that begins and then stalls is paid for', async () => {
  const stall = (response) => response.writeHead(200).write(': hello\n\n');
  const { result } = await play(({ attempt }) => (attempt === 1 ? stall : { text: 'ok', inputTokens: 5000 }), {
    idleTimeoutMs: 300,
  });
  expect(result.usage.inputTokens).toBeGreaterThan(6000);
});

test('text of three tokens a character, read by all at once, passes no cap by more than one call', async () => {
  const dense = ({ turn, raw }) => ({
    calls: turn ? [] : [read('a.txt')],
    text: 'ok',
    inputTokens: Buffer.byteLength(raw),
    delayMs: 30,
  });
  const options = {
    files: { 'a.txt': `${'語'.repeat(100)}\n`.repeat(200) },
    maxConcurrent: 64,
    maxThreads: 2,
    maxOutputTokens: 300,
  };
  const { engine } = await stage(dense, options);
  const { usage } = await engine.map('{item}', ITEMS, { maxTokens: 2_000_000 }).result;
  expect(totalTokens(usage)).toBeLessThan(2_000_000 + 70_000);
});

test("no reply is cut short for the sake of other calls' reservations", async () => {
  const long = (request) =>
    limitOf(request) < 14_000 ? { text: 'cu', stop: 'max_tokens' } : { text: 'ok', outputTokens: 14_000, delayMs: 100 };
  const { engine } = await stage(long, { model: 'anthropic/m', models, maxThreads: 2 });
  expect((await engine.map('{item}', ITEMS.slice(0, 12), { maxCost: 3.6 }).result).status).toBe('completed');
});

test.each([
  ['the first is far cheaper than the rest', (request) => (request.task === 'item 000' ? 'ok' : reader(request))],
  [
    'each has children',
    (request) =>
      request.task.startsWith('item') ? { calls: request.turn ? [] : fan(3), text: 'ok' } : reader(request),
  ],
])('a cap for 20 items buys most of them when %s', async (_, respond) => {
  const { engine } = await stage(respond, { files, maxConcurrent: 64, maxThreads: 2, maxOutputTokens: 300 });
  const each = totalTokens((await engine.map('{item}', ['item one']).result).usage);
  const { items } = await engine.map('{item}', ITEMS, { maxTokens: 20 * each }).result;
  expect(items.filter(({ status }) => status === 'completed').length).toBeGreaterThanOrEqual(13);
});

test('a child whose model has no known price cannot spend outside the cap', async () => {
  const agents = { other: { description: 'd', prompt: 'p', model: 'anthropic/unpriced' } };
  const { server, events } = await play(script({ root: [[delegate('child', 'other')]] }), {
    model: 'anthropic/m',
    models,
    agents,
    maxCost: 5,
  });
  expect(server.requests.map(({ model }) => model)).toEqual(['m', 'm', 'm']);
  expect(events.find(({ type }) => type === 'warning').message).toMatch(/price of anthropic\/unpriced is unknown/);
});

test('the cost is null when any price is unknown, and settings override the catalogue', async () => {
  const reply = () => ({ text: 'ok', inputTokens: 1_000_000, outputTokens: 100_000 });
  const costWith = async (options) => (await play(reply, options)).result.usage.costUsd;
  const model = 'anthropic/claude-haiku-4-5';
  expect(await costWith({ model: 'anthropic/m' })).toBeNull();
  expect(await costWith({ model })).toBeCloseTo(1.5);
  expect(await costWith({ model, models: { [model]: { input: 2, output: 1 } } })).toBeCloseTo(2.1);
  expect(priceOf(`${model}-20991231`)).toEqual(priceOf(model));
});

test('cheap items say nothing of dear ones, and money is kept for the follow-ups', async () => {
  const respond = ({ task, turn }) => ({
    calls: turn < 2 ? [read('a.txt')] : [],
    text: 'ok',
    outputTokens: turn < 2 ? 200 : task.startsWith('item') ? 4000 : 500,
    delayMs: 10,
  });
  const { engine } = await stage(respond, {
    model: 'anthropic/m',
    models,
    files,
    maxOutputTokens: 4000,
    maxThreads: 2,
  });
  const cheap = (item) => ({ item, agent: 'Explore' });
  const followUp = ({ item }) => (item.startsWith('item') ? [cheap(`check ${item}`)] : []);
  const items = [...['a', 'b', 'c'].map(cheap), ...ITEMS];
  const result = await engine.map('{item}', items, { maxCost: 1.5, followUp }).result;
  const done = result.items.filter(({ status }) => status === 'completed');
  const countOf = (start) => done.filter(({ item }) => item.startsWith(start)).length;
  expect(done.reduce((sum, { usage }) => sum + usage.costUsd, 0)).toBeGreaterThan(0.75 * 1.5);
  expect(countOf('check')).toBeGreaterThanOrEqual(0.7 * countOf('item'));
});
