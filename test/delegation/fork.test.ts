import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bare, endings, folderWith, MODELS, play, read, write } from '../support/scenario.ts';

const fork = (prompt, subagent_type) => ['Agent', { prompt, subagent_type, fork: true }];
const forkedTask = ({ raw }) => [...raw.matchAll(/"(branch[ \d]*)\\n\\nYou are a fork/g)].at(-1)?.[1];
const unmarked = (value) => JSON.stringify(value, (key, each) => (key === 'cache_control' ? undefined : each));
const BINDING_MODEL = 'anthropic/claude-opus-5-6';

test.each([...MODELS, BINDING_MODEL])(
  "%s: a fork's request starts with its parent's, and it has seen the same files",
  async (model) => {
    const { server, result } = await play(
      (request) => {
        if (forkedTask(request))
          return request.results.length > 0 ? request.results[0] : { calls: [write('f', 'new')] };
        return (
          [
            { thinking: 'Look.', calls: [read('f')] },
            { thinking: 'Split.', calls: [fork('branch')] },
          ][request.turn] ?? 'done'
        );
      },
      { model, files: { f: 'SECRET' }, permissionMode: 'acceptEdits' },
    );
    const [, parent, child] = server.requests;
    expect(unmarked([child.system, child.body.tools, child.history.slice(0, parent.history.length)])).toBe(
      unmarked([parent.system, parent.body.tools, parent.history]),
    );
    expect(child.droppedReasoning ?? 0).toBe(0);
    expect(child.body.prompt_cache_key).toBe(parent.body.prompt_cache_key);
    expect(result.agents[1]).toMatchObject({ status: 'completed', changedFiles: ['f'] });
  },
);

test('a fork of another type keeps the history under its own prompt, with the escape that this needs', async () => {
  const { server, result } = await play(
    (request) =>
      forkedTask(request)
        ? 'seen'
        : ([{ thinking: 'Look.', calls: [read('f')] }, { calls: [fork('branch', 'Explore')] }][request.turn] ?? 'done'),
    { model: BINDING_MODEL, files: { f: 'SECRET' } },
  );
  expect(server.requests[2]).toMatchObject({ raw: expect.stringContaining('SECRET'), droppedReasoning: 1 });
  expect(server.requests[2].tools).not.toContain('Write');
  expect(endings(result)).toEqual({ 1: 'completed', 1.1: 'completed' });
});

test('a fork of a fork has both histories, and a fork at the depth limit cannot delegate', async () => {
  const { server, result } = await play(
    (request) => {
      const name = forkedTask(request) ?? 'branch';
      return request.results.length > 0
        ? bare(request.results[0])
        : { text: `In <${name}>.`, calls: [fork(`${name} 1`)] };
    },
    { maxDepth: 2 },
  );
  expect(server.requests[2].raw).toMatch(/In <branch>.*In <branch 1>/);
  expect(result.text).toMatch(/depth limit of 2/);
});

test('the journal does not copy the history for each fork', async () => {
  const journalDir = folderWith();
  const files = Object.fromEntries(
    Array.from({ length: 10 }, (_, index) => [index, `${index} word word word\n`.repeat(1900)]),
  );
  const turns = [Object.keys(files).map(read), Array.from({ length: 30 }, (_, index) => fork(`branch ${index}`))];
  const { result, server } = await play(
    (request) => (!forkedTask(request) && turns[request.turn] ? { calls: turns[request.turn] } : 'done'),
    { files, journalDir },
  );
  const history = server.requests[1].raw.length;
  expect(server.requests.filter((request) => forkedTask(request) && request.raw.length > history)).toHaveLength(30);
  expect(statSync(join(journalDir, result.runId, 'journal.jsonl')).size).toBeLessThan(history + 30 * 3000);
});
