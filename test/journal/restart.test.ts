import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import {
  bare,
  bash,
  delegate,
  endings,
  fan,
  folderWith,
  meeting,
  play,
  read,
  requestsOf,
  script,
  stage,
  write,
} from '../support/scenario.ts';

const tools = ['append-tool.js', 'unruly-tool.js'].map((name) => new URL(`../fixtures/${name}`, import.meta.url));
const die = (line) => ['Append', { line, thenExit: true }];
const effectsIn = (cwd) => readFileSync(join(cwd, 'effects'), 'utf8').trim().split('\n').sort();

describe.each([
  ['in memory', () => undefined],
  ['on disk', folderWith],
])('with a journal %s', (_, journalDir) => {
  const options = (more) => ({ tools, permissionMode: 'bypassPermissions', journalDir: journalDir(), ...more });

  test('an agent whose thread dies goes on, repeats nothing, and is told which outcome is unknown', async () => {
    const { server, result, events, cwd } = await play(
      script({
        root: [[bash('echo before >> effects'), read('f')], [die('during')], [write('f', 'seen before the death')]],
      }),
      options({ files: { f: 'old' } }),
    );
    expect(server.requests.map(({ turn }) => turn)).toEqual([0, 1, 2, 3]);
    expect(server.requests[2].results[0]).toMatch(/outcome of this call is unknown/);
    expect([result.status, effectsIn(cwd), result.agents[0].changedFiles]).toEqual([
      'completed',
      ['before', 'during'],
      ['f'],
    ]);
    expect(events.filter(({ type }) => type === 'agent_restarted')).toMatchObject([{ agentId: '1', reason: 'crash' }]);
  });

  test("a parent's children and commands outlive its thread, and it gets their results", async () => {
    const waitForDeath = bash('until grep -qs died effects; do sleep 0.01; done; echo shell >> effects; echo OUT');
    const { server, result, cwd } = await play(
      script({
        root: [[delegate('parent')]],
        parent: [[delegate('child'), waitForDeath]],
        child: [[die('died')], 'FOUND'],
      }),
      options({ maxThreads: 1 }),
    );
    expect(requestsOf(server, 'parent')[1].results.map(bare)).toEqual(['FOUND', expect.stringMatching(/^OUT/)]);
    expect([result.agents.length, server.requests.length, effectsIn(cwd)]).toEqual([3, 6, ['died', 'shell']]);
  });
});

test('an agent that keeps killing a shared thread fails alone', async () => {
  const everyone = meeting(21);
  const { result, server } = await play(
    async ({ task, turn }) => {
      if (task === 'root') return turn === 0 ? { calls: [...fan(20), delegate('bad')] } : 'done';
      if (turn === 0) await everyone.arrive();
      return task === 'bad'
        ? { calls: [['Unruly', { act: 'exit' }]] }
        : { calls: turn < 3 ? [read(`${turn}`)] : [], text: 'fine', delayMs: 50 };
    },
    { tools, maxThreads: 1, maxConcurrent: 32 },
  );
  expect(Object.entries(endings(result)).filter(([, ending]) => ending !== 'completed')).toEqual([
    ['1.21', 'failed: crash'],
  ]);
  expect(server.requests).toHaveLength(2 + 20 * 4 + 1);
});

test('an agent whose thread dies while it is starting gets another', async () => {
  const { engine } = await stage(() => 'done');
  process.once('worker', (thread) => void thread.terminate());
  expect((await engine.run('root').result).status).toBe('completed');
});
