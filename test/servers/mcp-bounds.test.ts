// A caller cannot loosen what the server was started with.
import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Allowance } from '../../src/servers/mcp/allowance.ts';
import { found } from '../review/support.ts';
import { repositoryWith } from '../support/repository.ts';
import { fan, meeting, read, SILENCE, script, write } from '../support/scenario.ts';
import { mcpClient } from './support.ts';

const refused = (words) => ({ isError: true, text: expect.stringContaining(words) });
const agentsFlag = (agents) => ['--agents', JSON.stringify(agents)];

test('no argument sets a mode, a rule, a model, a folder or a count', async () => {
  const { call, server } = await mcpClient(() => 'x');
  const wishes = {
    permissionMode: 'bypassPermissions',
    allowedTools: ['Bash'],
    permissions: { allow: ['Bash'] },
    model: 'anthropic/m',
    cwd: '/',
    trust: true,
    maxTurns: 1000,
    maxDepth: 9,
    maxAgents: 9999,
  };
  const usual = { run: { prompt: 'x' }, map: { prompt: '{item}', items: ['a'] }, review: {} };
  for (const [tool, input] of Object.entries(usual))
    for (const [name, value] of Object.entries(wishes))
      expect(await call(tool, { ...input, [name]: value })).toMatchObject(refused(name));
  const items = [{ item: 'a', agent: 'Plan' }];
  expect(await call('map', { prompt: '{item}', items })).toMatchObject(refused('expected string'));
  expect(server.requests).toEqual([]);
});

test('an agent that a rule denies or asks about, or that has a looser mode, cannot be picked in any way', async () => {
  const agent = { description: 'd', prompt: 'p' };
  const { call, server } = await mcpClient(() => 'x', {
    cwd: repositoryWith({ 'a.js': 'a();' }),
    flags: [
      ...agentsFlag({ deployer: agent, payer: agent, editor: { ...agent, permissionMode: 'acceptEdits' } }),
      '--disallowed-tools',
      'Agent(deployer)',
    ],
    settings: { permissions: { ask: ['Agent(payer)'] } },
  });
  for (const name of ['deployer', 'payer', 'editor']) {
    const routes = [
      ['run', { prompt: 'go', agent: name.toUpperCase() }],
      ['run', { prompt: ` @${name} go` }],
      ['run', { prompt: `/${name} go`, agent: 'Explore' }],
      ['map', { prompt: '{item}', items: ['a'], agent: `plugin:${name}` }],
      ['review', { paths: ['.'], reviewers: [name] }],
    ];
    for (const [tool, input] of routes) expect(await call(tool, input)).toMatchObject(refused('do not offer'));
  }
  expect((await call('agents')).text).not.toMatch(/deployer|payer|editor/);
  expect(server.requests).toEqual([]);
  expect((await call('run', { prompt: '@Explore go' })).data.agents[0].type).toBe('Explore');
});

test('a server with an agent of its own offers no other', async () => {
  const { call } = await mcpClient(() => 'x', {
    cwd: repositoryWith({ 'a.js': 'a();' }),
    flags: ['--agent', 'Explore'],
  });
  expect(await call('review', { paths: ['.'] })).toMatchObject(refused('offers no review'));
  expect(await call('run', { prompt: 'go', agent: 'general-purpose' })).toMatchObject(refused('do not offer'));
  expect(await call('run', { prompt: '@general-purpose go' })).toMatchObject(refused('do not offer'));
  expect((await call('map', { prompt: '{item}', items: ['a'] })).data.agents[1].type).toBe('Explore');
});

test('plan mode binds an agent that asks for more', async () => {
  const bold = { description: 'd', prompt: 'p', permissionMode: 'bypassPermissions' };
  const flags = ['--permission-mode', 'plan', ...agentsFlag({ bold })];
  const { call, cwd } = await mcpClient(script({ root: [[write('a')]] }), { flags });
  expect((await call('run', { prompt: 'root', agent: 'bold' })).data.status).toBe('completed');
  expect(existsSync(join(cwd, 'a'))).toBe(false);
});

test('under dontAsk, not even a review asks', async () => {
  const asked = [];
  const { call, server } = await mcpClient(({ turn }) => (turn === 0 ? { calls: [read('.env')] } : found()), {
    cwd: repositoryWith({ 'a.js': 'a();', '.env': 'PIN=1234' }),
    flags: ['--permission-mode', 'dontAsk'],
    elicit: (question) => asked.push(question) && { action: 'accept', content: {} },
  });
  await call('review', { paths: ['a.js'], reviewers: ['review-security'] });
  expect([asked, server.requests[1].results[0]]).toEqual([[], expect.stringContaining('denied')]);
});

test('paths and globs stay in the project', async () => {
  const [cwd, outside] = [repositoryWith({ 'src/a.js': 'a();' }), repositoryWith({ 'b.js': 'b();' })];
  symlinkSync(outside, join(cwd, 'link'));
  const { call, server } = await mcpClient(() => 'x', { cwd });
  for (const path of [outside, `${outside}/*.js`, '../*/b.js', 'src/../../*', 'link/b.js', 'link/*', 'link/']) {
    expect(await call('map', { prompt: '{item}', glob: path })).toMatchObject(refused('must lie inside'));
    expect(await call('review', { paths: [path] })).toMatchObject(refused('must lie inside'));
  }
  expect(server.requests).toEqual([]);
  const below = await mcpClient(() => 'x', { cwd: join(cwd, 'src') });
  expect(await below.call('review', { paths: ['.'] })).toMatchObject(refused('Start the server there'));
});

test('files that a rule keeps from agents are neither reviewed nor matched', async () => {
  const { call, server } = await mcpClient(() => found(), {
    cwd: repositoryWith({ 'a.js': 'open();', 'private/b.js': 'hidden();', 'c.js': 'guarded();' }),
    flags: ['--disallowed-tools', 'Read(private/**)'],
    settings: { permissions: { ask: ['Read(c.js)'] } },
  });
  expect((await call('review', { paths: ['.'] })).data.coverage.reviewed).toEqual(['a.js']);
  expect(await call('review', { paths: ['private/b.js'] })).toMatchObject(refused('nothing to review'));
  expect((await call('map', { prompt: '{item}', glob: '**/*.js' })).data.items).toMatchObject([{ item: 'a.js' }]);
  expect(server.requests.map(({ raw }) => raw).join()).not.toMatch(/(?:hidden|guarded)\(\)/);
});

test('items and reviewers count against --max-agents', async () => {
  const options = { cwd: repositoryWith({ 'a.js': 'a();' }), flags: ['--max-agents', '2'] };
  const { call } = await mcpClient(script({ a: [fan(3)] }), options);
  expect(await call('map', { prompt: '{item}', items: ['a', 'b', 'c'] })).toMatchObject(refused('--max-agents 2'));
  expect(await call('review', { paths: ['.'] })).toMatchObject(refused('--max-agents 2'));
  expect((await call('map', { prompt: '{item}', items: ['a'] })).data.refusedDelegations).toBe(2);
});

test('a time limit can be lowered and not raised', async () => {
  const strict = await mcpClient(() => SILENCE, { flags: ['--timeout', '200ms'] });
  expect((await strict.call('run', { prompt: 'x', timeoutMs: 3_600_000 })).data.reason).toBe('time');
  const lax = await mcpClient(() => SILENCE, { flags: ['--timeout', '1h'] });
  expect((await lax.call('run', { prompt: 'x', timeoutMs: 200 })).data.reason).toBe('time');
});

test.each([
  ['--max-tokens', '30000', { maxTokens: 1e9 }],
  ['--max-cost', '0.03', { maxCost: 1000 }],
])('%s holds for all calls together', async (flag, cap, wish) => {
  const { call, server } = await mcpClient(() => 'x', {
    flags: [flag, cap, '--max-output-tokens', '300'],
    settings: { models: { 'openai-compatible/m': { input: 1, output: 1 } } },
  });
  const results = await Promise.all(Array.from({ length: 30 }, () => call('run', { prompt: 'x', ...wish })));
  expect([results[0].isError, results.at(-1).data.status]).toEqual([false, 'exhausted']);
  expect(results.at(-1).text).toContain('The server has');
  expect(server.inputTokens + server.outputTokens).toBeLessThanOrEqual(30_000);
});

test('calls that name their share of a cap run side by side', async () => {
  const { arrive } = meeting(2);
  const { call } = await mcpClient(() => arrive().then(() => 'met'), { flags: ['--max-tokens', '200000'] });
  const results = await Promise.all([1, 2].map(() => call('run', { prompt: 'x', maxTokens: 100_000 })));
  expect(results.map(({ data }) => data.text)).toEqual(['met', 'met']);
});

test('whatever calls ask for and use, their shares never add up to more than the cap, and none waits for ever', async () => {
  const calls = fc.array(
    fc.record({ asked: fc.option(fc.integer({ min: 1, max: 150 }), { nil: undefined }), uses: fc.nat(60) }),
  );
  const property = fc.asyncProperty(fc.scheduler(), calls, async (scheduler, wishes) => {
    const allowance = new Allowance({ maxTokens: 100 });
    let [committed, peak] = [0, 0];
    const all = wishes.map(async ({ asked, uses }) => {
      const share = await allowance.take({ maxTokens: asked }, new AbortController().signal).catch(() => undefined);
      if (!share) return expect(committed).toBe(100);
      committed += share.maxTokens;
      peak = Math.max(peak, committed);
      await scheduler.schedule(Promise.resolve());
      const used = Math.min(uses, share.maxTokens);
      committed -= share.maxTokens - used;
      allowance.giveBack(share, {
        inputTokens: used,
        cacheReadTokens: 0,
        cacheWriteTokens: 0,
        outputTokens: 0,
        costUsd: null,
      });
    });
    await scheduler.waitFor(Promise.all(all));
    expect(peak).toBeLessThanOrEqual(100);
  });
  await fc.assert(property, { seed: 1 });
});
