import { expect, test } from 'vitest';
import { endings, eventOf, folderWith, play, requestsOf, SILENCE, script, stage } from '../support/scenario.ts';

const swarm = (input) => [['AgentSwarm', { prompt: 'Check {item}', ...input }]];
const resultOf = (server) => requestsOf(server, 'root').at(-1).results[0];

test('one call runs a template over a glob, and brings back every report', async () => {
  const files = { 'src/b.ts': '', 'src/a "x".ts': '', 'src/c.md': '' };
  const { server, result } = await play(
    script({ root: [swarm({ glob: 'src/*.ts', subagent_type: 'Explore' })], 'Check src/b.ts': ['a bug'] }),
    { files },
  );
  expect(resultOf(server)).toBe('2 of 2 items completed.\n\n## src/a "x".ts\n\ndone\n\n## src/b.ts\n\na bug');
  expect(result.agents.map(({ type }) => type)).toEqual(['main', 'Explore', 'Explore']);
});

test("a model's items count against maxAgents, and those left over are named", async () => {
  const { server, result } = await play(script({ root: [swarm({ items: ['a', 'b', 'c'] })] }), { maxAgents: 2 });
  expect(resultOf(server)).toMatch(/^2 of 3 items completed\. No further subagent.*- c: was not started$/s);
  expect(result.refusedDelegations).toBe(1);
});

test.each([
  [{ items: ['a'], glob: '*' }, /either items or glob/],
  [{ glob: '../*' }, /stay inside the project/],
  [{ glob: '*.none' }, /No file matches/],
  [{ items: ['a'], prompt: 'Check it' }, /has no \{item\}/],
  [{ items: ['a'], subagent_type: 'nobody' }, /nobody/],
])('%j is an error that the model can act on', async (input, message) => {
  const { server, result } = await play(script({ root: [swarm(input)] }));
  expect(resultOf(server)).toMatch(message);
  expect(endings(result)).toEqual({ 1: 'completed' });
});

test('an agent that may start only some types has no wider choice in a swarm', async () => {
  const agents = { lead: { description: 'd', prompt: 'p', tools: 'Agent(Explore), AgentSwarm' } };
  const { server, result } = await play(script({ root: [swarm({ items: ['a'] })] }), { agents, agent: 'lead' });
  expect(resultOf(server)).toMatch(/Explore/);
  expect(result.agents).toHaveLength(1);
});

test('a resumed swarm repeats no finished item', async () => {
  let isStuck = true;
  const respond = script({
    root: [swarm({ items: ['a', 'b', 'c'] })],
    'Check b': [() => (isStuck ? SILENCE : 'late')],
  });
  const { engine, server } = await stage(respond, { journalDir: folderWith(), maxConcurrent: 1 });
  const run = engine.run('root');
  await eventOf(run, { type: 'agent_ended', agentId: '1.1' });
  run.cancel();
  await run.result;
  isStuck = false;
  expect((await engine.resume(run.id).result).status).toBe('completed');
  expect(resultOf(server)).toBe('3 of 3 items completed.\n\n## a\n\ndone\n\n## b\n\nlate\n\n## c\n\ndone');
  expect(requestsOf(server, 'Check a')).toHaveLength(1);
});

test("a child's first request, with every built-in tool, is under 10 KB", async () => {
  const { server } = await play(script({ root: [swarm({ items: ['a'] })] }), {
    model: 'anthropic/m',
    files: { '.troupe/skills/one/SKILL.md': '---\nname: one\ndescription: d\n---\nbody' },
    env: { BRAVE_API_KEY: 'key-0123456789' },
    webSearch: { service: 'brave' },
    discover: true,
    trust: true,
  });
  const [{ raw, tools }] = requestsOf(server, 'Check a');
  expect(tools).toEqual(
    expect.arrayContaining(
      'Read Write Edit Glob Grep Bash WebFetch WebSearch TodoWrite Skill Agent AgentSwarm AgentOutput SendMessage'.split(
        ' ',
      ),
    ),
  );
  expect(Buffer.byteLength(raw)).toBeLessThan(10_000);
});
