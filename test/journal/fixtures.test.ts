// Troupe wrote these journals. They stand for users' stored runs, so never edit them or write them again.
import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { openRuns } from '../../src/index.ts';
import { troupe } from '../support/command.ts';
import { endings, folderWith, script, stage } from '../support/scenario.ts';

const [SURVEY, BUILD, MAP] = ['839b7543', '1793e1a7', '15062d39'];

function stored() {
  const TROUPE_HOME = folderWith();
  const journalDir = join(TROUPE_HOME, 'runs');
  cpSync(new URL('../fixtures/journals/1', import.meta.url), journalDir, { recursive: true });
  return { journalDir, runs: openRuns({ journalDir }), command: (...args) => troupe(args, { env: { TROUPE_HOME } }) };
}

test('runs of format 1 are listed', () => {
  const rows = stored()
    .runs.list()
    .map(({ title, status, agents, cwd }) => [title, status, agents, cwd]);
  expect(rows).toMatchInlineSnapshot(`
    [
      [
        "Name {item}",
        "failed",
        4,
        "/project/example",
      ],
      [
        "Build the project",
        "interrupted",
        null,
        "/project/example",
      ],
      [
        "Survey the project",
        "completed",
        8,
        "/project/example",
      ],
    ]
  `);
});

test('they are shown', async () => {
  const { runs, command } = stored();
  const { result } = runs.get(SURVEY);
  expect(result.agents.map(({ id, status, turns, text }) => `${id} ${status} ${turns} ${text}`)).toMatchInlineSnapshot(`
    [
      "1 completed 7 The survey is done.",
      "1.1 completed 3 The title is Alpha.",
      "1.2 completed 1 {"count":1}",
      "1.1.1 completed 2 Inner report.",
      "1.3 completed 1 Twin report.",
      "1.4 completed 1 done",
      "1.5 completed 1 done",
      "1.6 completed 1 Slow report.",
    ]
  `);
  expect(result.usage).toMatchInlineSnapshot(`
    {
      "cacheReadTokens": 0,
      "cacheWriteTokens": 0,
      "costUsd": null,
      "inputTokens": 29805,
      "outputTokens": 19,
    }
  `);
  const [outer, inner, counter] = ['1.1', '1.1.1', '1.2'].map((id) => runs.get(SURVEY).agent(id).agent);
  expect([outer.earlierTexts, inner.changedFiles, counter.output]).toEqual([
    ['Outer report.'],
    ['b.txt'],
    { count: 1 },
  ]);
  expect(endings(runs.get(BUILD).result)).toEqual({ 1: 'cancelled: interrupted', 1.1: 'completed' });
  expect((await command('show', BUILD, '1.1')).stdout).toMatch(
    /Page 1 says.*── summary\nI have read some pages.*Three pages read/s,
  );
  expect((await command('show', MAP)).stdout).toMatch(/It is red.*It is blue.*green: failed \(provider\)/s);
});

test('they are counted', () => {
  const { runs, agents, tools } = stored().runs.stats();
  const rows = [...agents, ...tools].map(
    ({ name, calls, successRate, tokens }) => `${name}: ${calls}, ${successRate.toFixed(2)}, ${tokens}`,
  );
  expect([runs, ...rows]).toMatchInlineSnapshot(`
    [
      3,
      "general-purpose: 8, 0.88, 16051",
      "main: 3, 0.67, 21784",
      "Explore: 1, 1.00, 789",
      "map: 1, 0.00, 0",
      "small: 1, 1.00, 7753",
      "Agent: 8, 0.75, 287",
      "Read: 4, 1.00, 1179",
      "Bash: 3, 1.00, 2021",
      "AgentSwarm: 1, 1.00, 14",
      "SendMessage: 1, 1.00, 32",
      "Write: 1, 1.00, 9",
    ]
  `);
});

test('the completed one gives its result again', async () =>
  expect(await stored().command('resume', SURVEY)).toMatchObject({ stdout: 'The survey is done.', exitCode: 0 }));

test('the killed one goes on, with its commands, its compacted child and its saved outputs', async () => {
  const { runs, journalDir } = stored();
  const { runId, engineOptions } = runs.toResume(BUILD);
  const saved = join(journalDir, runId, 'outputs/1.1/8f8374832cb6536f.txt');
  const { engine, server, cwd } = await stage(
    script({
      'Build the project': { 3: [['SendMessage', { to: '1.1', message: 'Which was last?' }]], 4: 'Built.' },
      reader: { 5: [['Read', { file_path: saved, offset: 1500 }]] },
    }),
    { journalDir, agents: engineOptions.agents, model: 'anthropic/m' },
  );
  const result = await engine.resume(runId).result;
  expect([result.text, result.refusedDelegations, readdirSync(cwd)]).toEqual(['Built.', 1, []]);
  const [root, reader] = server.requests;
  expect(root.results).toEqual(['hooked', expect.stringContaining('outcome of this call is unknown')]);
  expect(root.raw.match(/Three pages read|quota/g)).toEqual(['Three pages read']);
  expect(reader.raw).toMatch(/I have read some pages.*Three pages read.*Which was last/);
  expect(server.requests.flatMap(({ results }) => results)).toContainEqual(expect.stringMatching(/^1500\t1500/));
});

test('the map does only the item that failed', async () => {
  const { engine, server } = await stage(() => 'It is green.', { journalDir: stored().journalDir });
  const { items } = await engine.resume(MAP).result;
  expect([items.map(({ text }) => text), server.requests.map(({ task }) => task)]).toEqual([
    ['It is red.', 'It is green.', 'It is blue.'],
    ['Name green'],
  ]);
});

test('a map with follow-ups shows all its items, and what led to each', () => {
  const runs = openRuns({ journalDir: fileURLToPath(new URL('../fixtures/journals/1-follow-ups', import.meta.url)) });
  const { result, tracks } = runs.get('last');
  expect(result.items.map(({ text }) => text)).toEqual(['Did: Name red', 'Did: Name blue', 'Did: Check red']);
  expect(tracks().map(({ item }) => item?.cause)).toEqual([undefined, undefined, undefined, '1.1']);
});
