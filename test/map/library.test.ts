import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { collect, eventOf, folderWith, meeting, SILENCE, stage } from '../support/scenario.ts';

const numbers = (count) => Array.from({ length: count }, (_, index) => String(index));
const statuses = ({ items }) => items.map(({ status }) => status);

test('each item gets one agent, no coordinator is called, and results keep the input order', async () => {
  const { met, arrive } = meeting();
  const { engine, server } = await stage(async ({ task }) => {
    if (task === 'Check a') await met;
    if (task === 'Check c') arrive();
    return `saw ${task}`;
  });
  const result = await engine.map('Check {item}', ['a', 'b', 'c']).result;
  expect(result).toMatchObject({ status: 'completed', text: '3 of 3 items completed.' });
  expect(result.items.map(({ item, status, text }) => [item, status, text])).toEqual([
    ['a', 'completed', 'saw Check a'],
    ['b', 'completed', 'saw Check b'],
    ['c', 'completed', 'saw Check c'],
  ]);
  expect(server.requests).toHaveLength(3);
});

test('an item is inserted as plain text, whatever it contains', async () => {
  const pieces = fc.constantFrom(
    '$&',
    '$1',
    "$'",
    '$$',
    '{item}',
    '\\',
    '"',
    '`',
    '@Explore ',
    '/Plan ',
    '文',
    '\n',
    'x',
  );
  const items = fc.sample(fc.string({ unit: pieces, minLength: 1 }), { seed: 1, numRuns: 40 }).filter((i) => i.trim());
  const { engine } = await stage(({ task }) => JSON.stringify(task), { maxThreads: 2 });
  const result = await engine.map('{item}|{item}.', items).result;
  expect(result.items.map(({ text }) => JSON.parse(text))).toEqual(items.map((item) => `${item}|${item}.`));
  expect(new Set(result.agents.slice(1).map(({ type }) => type))).toEqual(new Set(['general-purpose']));
});

test('items are admitted lazily, and do not count against maxAgents or need any depth', async () => {
  const { met, arrive } = meeting(2);
  const { engine } = await stage(
    () => {
      arrive();
      return SILENCE;
    },
    { maxConcurrent: 2, maxAgents: 0, maxDepth: 0 },
  );
  const run = engine.map('Do {item}', numbers(5000));
  await met;
  run.cancel();
  const result = await run.result;
  expect(result.status).toBe('cancelled');
  expect(result.agents).toHaveLength(4);
  expect(result.items).toHaveLength(5000);
  expect(result.items.at(-1)).toMatchObject({ item: '4999', status: 'cancelled', text: '', agentId: null });
});

test('one item that fails leaves the others whole, and the run is not completed', async () => {
  const { engine } = await stage(({ task }) => (task === 'b' ? { status: 400 } : 'fine'));
  const result = await engine.map('{item}', ['a', 'b', 'c']).result;
  expect(result).toMatchObject({ status: 'failed', reason: 'items', error: '1 of 3 items did not complete.' });
  expect(statuses(result)).toEqual(['completed', 'failed', 'completed']);
});

test('a fault that every item would meet ends the map early, under its own name', async () => {
  const { engine, server } = await stage(() => ({ status: 401 }), { maxConcurrent: 2 });
  const result = await engine.map('{item}', numbers(500)).result;
  expect(result).toMatchObject({ status: 'failed', reason: 'auth' });
  expect(server.requests.length).toBeLessThan(30);
});

test('a schema applies to each item', async () => {
  const { engine } = await stage(({ task }) => (task.startsWith('bad') ? 'no idea' : '{"count": 2}'));
  const schema = z.object({ count: z.number().transform((count) => count * 10) });
  const { items } = await engine.map('{item}', ['good', 'bad'], { schema }).result;
  expect(items[0]).toMatchObject({ status: 'completed', output: { count: 20 } });
  expect(items[1]).toMatchObject({ status: 'failed', reason: 'invalid-result' });
  expect(items[1]).not.toHaveProperty('output');
});

test('an item may bring its own task and agent, and a follow-up goes before the items that wait', async () => {
  const { engine, server } = await stage(() => 'ok', { maxConcurrent: 1 });
  const followUp = ({ item }) => (item === 'a' ? [{ item: 'again', prompt: 'Doubt a', agent: 'Plan' }] : []);
  const run = engine.map('Do {item}', ['a', 'b', 'c', 'd'], { followUp, agent: 'Explore' });
  const events = await collect(run.events(['items_added']));
  const result = await run.result;
  expect(server.requests.map(({ task }) => task)).toEqual(['Do a', 'Do b', 'Doubt a', 'Do c', 'Do d']);
  expect(result.items.map(({ item }) => item)).toEqual(['a', 'b', 'c', 'd', 'again']);
  expect(result.agents.map(({ type }) => type)).toEqual(['map', 'Explore', 'Explore', 'Plan', 'Explore', 'Explore']);
  expect(events.flatMap(({ total }) => total ?? [])).toEqual([4, 5]);
});

test('a followUp that throws fails the run, and keeps what was done', async () => {
  const { engine } = await stage(() => 'ok');
  const followUp = () => {
    throw new Error('oops');
  };
  const result = await engine.map('{item}', ['a'], { followUp }).result;
  expect(result).toMatchObject({ status: 'failed', error: 'followUp failed: oops', items: [{ text: 'ok' }] });
});

test('a resumed map repeats no completed item, and tries the failed ones again', async () => {
  let isBroken = true;
  const respond = ({ task }) =>
    isBroken && task === 'b' ? { status: 400 } : isBroken && task === 'c' ? SILENCE : task;
  const { engine, server } = await stage(respond, { journalDir: folderWith(), maxConcurrent: 1 });
  const run = engine.map('{item}', ['a', 'b', 'c', 'd', 'e']);
  await eventOf(run, { type: 'item_ended', index: 1 });
  run.cancel();
  expect(statuses(await run.result)).toEqual(['completed', 'failed', 'cancelled', 'cancelled', 'cancelled']);
  isBroken = false;
  const result = await engine.resume(run.id).result;
  expect(result.status).toBe('completed');
  expect(result.items.map(({ text }) => text)).toEqual(['a', 'b', 'c', 'd', 'e']);
  expect(server.requests.filter(({ task }) => task === 'a')).toHaveLength(1);
});

test.each([
  ['Do it', ['a'], {}, /has no \{item\}/],
  ['{item}', [], {}, /no items/],
  ['{item}', ['a', ' '], {}, /Item 2 is empty/],
  ['{item}', [7], {}, /Item 1 is empty, or is not text/],
  ['{item}', numbers(100_001), {}, /the most is 100000/],
  ['{item}', ['a'], { agent: 'Explor' }, /Did you mean "Explore"/],
])('a map that cannot work is refused before any call: %#', async (prompt, items, options, message) => {
  const { engine } = await stage(() => 'ok');
  expect(() => engine.map(prompt, items, options)).toThrow(message);
});

test('a resume reaches the items behind a run of bad ones', async () => {
  const { engine } = await stage(({ task }) => (task < 30 ? { status: 400 } : 'ok'), {
    journalDir: folderWith(),
    maxConcurrent: 2,
  });
  const run = engine.map('{item}', numbers(40));
  expect((await run.result).text).toBe('0 of 40 items completed.');
  expect((await engine.resume(run.id).result).text).toBe('10 of 40 items completed.');
});
