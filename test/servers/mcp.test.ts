import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { claim, found, isCheck, ruled } from '../review/support.ts';
import { troupe } from '../support/command.ts';
import { repositoryWith } from '../support/repository.ts';
import { bash, delegate, fan, meeting, read, SILENCE, script, write } from '../support/scenario.ts';
import { KEY, mcpClient } from './support.ts';

const soon = (check) => vi.waitFor(check, { timeout: 20_000 });

test('it lists its tools and agents', async () => {
  const files = { '.troupe/agents/poet.md': '---\nname: poet\ndescription: Writes verse\n---\nRhyme.' };
  const { client, call } = await mcpClient(() => 'x', { files });
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(['run', 'map', 'review', 'agents', 'more']);
  expect(tools[0].inputSchema).toMatchObject({
    required: ['prompt'],
    additionalProperties: false,
    properties: { prompt: { description: expect.stringContaining('task') } },
  });
  const { text, data } = await call('agents');
  expect(text).toContain('- poet: Writes verse');
  expect(data.agents.map(({ name }) => name)).toContain('Explore');
});

test('a run fans out, reports progress, and is recorded', async () => {
  const { call, env, cwd } = await mcpClient(script({ root: [fan(3), 'All well'] }));
  const progress = [];
  const { isError, content, data } = await call(
    'run',
    { prompt: 'root' },
    { onprogress: (each) => progress.push(each) },
  );
  expect([isError, content[0].text]).toEqual([false, 'All well']);
  expect(data).toMatchObject({ status: 'completed', text: 'All well', simulated: false });
  expect(data.agents.map(({ id }) => id)).toEqual(['1', '1.1', '1.2', '1.3']);
  expect(progress[0].message).toContain(`Run ${data.runId.slice(0, 8)}`);
  expect((await troupe(['show', data.runId], { env, cwd })).stdout).toContain('All well');
});

test('a schema gives typed output, and is never taken for a path', async () => {
  const { call } = await mcpClient(() => '{"n": 4}', { files: { 's.json': '{"type":"object"}' } });
  const jsonSchema = { type: 'object', required: ['n'] };
  expect((await call('run', { prompt: 'count', jsonSchema })).data.output).toEqual({ n: 4 });
  expect((await call('run', { prompt: 'count', jsonSchema: 's.json' })).isError).toBe(true);
});

test('a run that does not complete is an error, and keeps the finished work', async () => {
  const broken = { status: 400 };
  const { call } = await mcpClient(
    script({ root: [[delegate('good'), delegate('bad')], broken], good: ['Found it'], bad: [broken] }),
  );
  const { isError, text, data } = await call('run', { prompt: 'root' });
  expect([isError, data.status, data.reason]).toEqual([true, 'failed', 'provider']);
  expect(text).toMatch(/Found it[\s\S]*failed \(provider\)[\s\S]*1 of 2 subagents did not complete/);
});

test('bad input is refused in words, and the server goes on', async () => {
  const { call, server } = await mcpClient(() => 'fine');
  const refusals = [
    ['run', {}, 'prompt'],
    ['run', { prompt: ' ' }, 'The task is empty'],
    ['run', { prompt: 'x', agent: 'Explor' }, 'Did you mean "Explore"'],
    ['run', { prompt: 'x', maxTokens: -1 }, 'expected number to be >0'],
    ['run', { prompt: 'x', jsonSchema: { type: 'nothing' } }, 'not a usable JSON Schema'],
    ['map', { prompt: '{item}' }, 'either "items" or "glob"'],
    ['map', { prompt: 'x', items: ['a'] }, 'has no {item}'],
    ['review', { paths: ['gone'] }, 'does not exist'],
    ['more', { cursor: 'abc:0' }, 'unknown'],
  ];
  for (const [tool, input, words] of refusals)
    expect(await call(tool, input)).toMatchObject({ isError: true, text: expect.stringContaining(words) });
  expect(server.requests).toEqual([]);
  expect((await call('run', { prompt: 'x' })).data.text).toBe('fine');
});

test('a map counts its items as it goes, and names those that failed', async () => {
  const { met, arrive } = meeting();
  const respond = async ({ task }) => (task.includes('a.txt') ? 'Read a' : met.then(() => ({ status: 400 })));
  const { call } = await mcpClient(respond, { files: { 'a.txt': 'a', 'b.txt': 'b' } });
  const progress = [];
  const onprogress = (each) => {
    progress.push(each);
    if (each.message.includes('1/2 items')) arrive();
  };
  const { isError, text, data } = await call('map', { prompt: 'See {item}', glob: '*.txt' }, { onprogress });
  expect(isError).toBe(true);
  expect(data.items).toMatchObject([
    { item: 'a.txt', text: 'Read a' },
    { item: 'b.txt', status: 'failed' },
  ]);
  expect(text).toContain('1 of 2 items completed');
  expect(progress.at(-1).total).toBe(2);
  expect(progress.slice(1).filter((each, at) => each.progress <= progress[at].progress)).toEqual([]);
});

test('a review gives its findings, and a second one pays nothing', async () => {
  const cwd = repositoryWith({ 'a.js': 'query(sql + id);\n' });
  const { call, server } = await mcpClient((request) => (isCheck(request) ? ruled('confirmed') : found(claim())), {
    cwd,
  });
  const { isError, text, data } = await call('review', { paths: ['.'], reviewers: ['review-security'] });
  expect([isError, data.status]).toEqual([false, 'completed']);
  expect(data.findings).toMatchObject([{ path: 'a.js', title: 'SQL injection', verdict: 'confirmed' }]);
  expect(text).toContain('SQL injection');
  expect((await call('review', { paths: ['.'], reviewers: ['review-security'] })).data.findings).toHaveLength(1);
  expect(server.requests).toHaveLength(2);
  const capped = await call('review', { paths: ['.'], maxTokens: 10 });
  expect([capped.isError, capped.data.status, server.requests.length]).toEqual([true, 'incomplete', 2]);
});

test('a long answer comes in pages, and a key at the edge of one stays hidden', async () => {
  const answer = `${'x'.repeat(29_990)}${KEY}${'😀'.repeat(20_000)} end`;
  const { call } = await mcpClient(() => answer);
  const pages = [await call('run', { prompt: 'x' })];
  while (pages.at(-1).data.cursor) pages.push(await call('more', { cursor: pages.at(-1).data.cursor }));
  expect(pages.map(({ data }) => data.text.length <= 30_000 && data.text.isWellFormed())).toEqual([true, true, true]);
  expect(pages.map(({ data }) => data.text).join('')).toBe(answer.replace(KEY, '[key]'));
  expect(pages[0].text).toContain(`call "more" with the cursor "${pages[0].data.cursor}"`);
  const { data } = await call('map', { prompt: '{item}', items: ['a'] });
  expect([data.items, data.omitted]).toEqual([undefined, ['items']]);
});

test('no key reaches the client in structured output', async () => {
  const { call } = await mcpClient(() => JSON.stringify({ [KEY]: KEY }));
  expect((await call('run', { prompt: 'x', jsonSchema: { type: 'object' } })).data.output).toEqual({
    '[key]': '[key]',
  });
});

test('cancelling a call stops its model calls, and no other call', async () => {
  const { met, arrive } = meeting();
  const { call, server } = await mcpClient(
    script({ root: [fan(2)], 'child 0': [SILENCE], 'child 1': [SILENCE], other: [() => met.then(() => 'spared')] }),
  );
  const stop = new AbortController();
  const [doomed, other] = [call('run', { prompt: 'root' }, stop), call('run', { prompt: 'other' })];
  await soon(() => expect([server.requests.length, server.open]).toEqual([4, 3]));
  stop.abort();
  await expect(doomed).rejects.toThrow();
  await soon(() => expect(server.open).toBe(1));
  arrive();
  expect((await other).data.text).toBe('spared');
});

test('with nobody to ask, a call is denied and the result says so', async () => {
  const { call, cwd } = await mcpClient(script({ root: [[write('a.txt')]] }));
  expect((await call('run', { prompt: 'root' })).text).toContain('Write was denied');
  expect(existsSync(join(cwd, 'a.txt'))).toBe(false);
});

test('approvals go to the user by elicitation, and only a yes allows', async () => {
  const asked = [];
  const answers = [{ action: 'decline' }, new Error('No window'), { action: 'accept', content: { always: true } }];
  const elicit = ({ message }) => {
    const answer = answers[asked.push(message) - 1];
    return answer instanceof Error ? Promise.reject(answer) : answer;
  };
  const turns = [[bash(`touch no # ${KEY}`)], [write('broken')], [write('a', 'one')], [write('b', 'two')]];
  const { call, cwd } = await mcpClient(script({ root: [[delegate('child')]], child: turns }), { elicit });
  const { data } = await call('run', { prompt: 'root' });
  expect(asked).toHaveLength(3);
  expect(asked[0]).toMatch(/^Agent 1.1 \(main › general-purpose\) wants to use Bash.*\ncommand: touch no # \[key\]\n/);
  expect(['no', 'broken'].filter((name) => existsSync(join(cwd, name)))).toEqual([]);
  expect([readFileSync(join(cwd, 'b'), 'utf8'), data.changedFiles.length]).toEqual(['two', 2]);
});

test('a question is withdrawn when its call is cancelled', async () => {
  const [stop, withdrawn] = [new AbortController(), meeting()];
  const elicit = (_, { signal }) => {
    signal.addEventListener('abort', withdrawn.arrive);
    stop.abort();
    return withdrawn.met.then(() => ({ action: 'cancel' }));
  };
  const { call } = await mcpClient(script({ root: [[read('.env')]] }), { elicit, files: { '.env': 'A=1' } });
  await expect(call('run', { prompt: 'root' }, stop)).rejects.toThrow();
  await withdrawn.met;
});
