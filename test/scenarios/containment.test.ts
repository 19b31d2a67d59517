// Whole runs in which one agent could take a slot, a process or the memory of the others.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { isAlive } from '../support/command.ts';
import {
  background,
  bash,
  delegate,
  endings,
  eventOf,
  fan,
  folderWith,
  meeting,
  play,
  read,
  requestsOf,
  SILENCE,
  script,
  serverFor,
  stage,
} from '../support/scenario.ts';

const fixture = (name) => new URL(`../fixtures/${name}`, import.meta.url);
const tools = [fixture('unruly-tool.js')];

test('with a cap of 1, no fork, swarm, judge, map or second run puts two requests in flight', async () => {
  const calls = [
    ['Agent', { prompt: 'fork', fork: true }],
    ['AgentSwarm', { prompt: 'Do {item}', items: ['a', 'b'] }],
    background('behind'),
    ['Glob', { pattern: '*' }],
  ];
  const { engine, server } = await stage(
    ({ task, turn }) => ({ delayMs: 10, ...(task === 'root' && turn === 0 ? { calls } : { text: '{"ok": true}' }) }),
    { maxConcurrent: 1, hooks: { PreToolUse: [{ matcher: 'Glob', hooks: [{ type: 'prompt', prompt: 'Fine?' }] }] } },
  );
  const runs = [engine.run('root'), engine.run('other'), engine.map('Do {item}', ['c', 'd'])];
  const agents = (await Promise.all(runs.map(({ result }) => result))).flatMap((result) => result.agents);
  expect(agents.filter(({ type }) => type === 'judge').length).toBeGreaterThan(0);
  expect([server.peakOpen, new Set(agents.map(({ status }) => status))]).toEqual([1, new Set(['completed'])]);
});

test('slots come back from children that were cancelled, and from those whose threads died', async () => {
  const twoAtOnce = meeting(2);
  const { engine } = await stage(
    ({ task, turn }) =>
      ({
        root: [
          { calls: ['quiet', 'quiet', 'dying', 'dying'].map((name) => delegate(name)) },
          { calls: fan(2) },
          'done',
        ][turn],
        quiet: SILENCE,
        dying: { calls: [['Unruly', { act: 'exit' }]] },
      })[task] ?? twoAtOnce.arrive().then(() => 'met'),
    { tools, maxConcurrent: 2 },
  );
  const run = engine.run('root');
  for await (const { agentId } of run.events(['agent_started']))
    if (['1.1', '1.2'].includes(agentId)) run.cancel(agentId);
  expect(Object.values(endings(await run.result)).sort()).toEqual([
    ...Array(2).fill('cancelled: requested'),
    ...Array(3).fill('completed'),
    ...Array(2).fill('failed: crash'),
  ]);
});

test('while one tool spins, twenty children stream to their ends, and a cancel still works', async () => {
  const isSpinning = meeting();
  const { engine } = await stage(
    ({ task }) =>
      ({ root: { calls: [delegate('spinner'), ...fan(20)] }, spinner: { calls: [['Unruly', { act: 'spin' }]] } })[
        task
      ] ?? isSpinning.met.then(() => ({ text: Array(100).fill('.'), gapMs: 1 })),
    { tools, maxConcurrent: 21, threadTimeoutMs: 600_000 },
  );
  const run = engine.run('root');
  void eventOf(run, { type: 'tool_started', tool: 'Unruly' }).then(isSpinning.arrive);
  let ended = 0;
  for await (const { type } of run.events(['agent_ended'])) if (type === 'agent_ended' && ++ended === 20) run.cancel();
  const { agents } = await run.result;
  expect(agents.map(({ status }) => status)).toEqual(['cancelled', 'cancelled', ...Array(20).fill('completed')]);
});

test('a reply without end is stopped within a heap of 80 MiB, under a subscriber that never reads', async () => {
  const piece = `data: {"choices":[{"delta":{"content":"${'x'.repeat(40)}"}}]}\n\n`.repeat(500);
  const endless = async (response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    while (!response.destroyed) await new Promise((resolve) => response.write(piece, resolve));
  };
  const server = await serverFor(({ task, turn }) =>
    task !== 'root' ? endless : turn === 0 ? { calls: fan(1) } : 'done',
  );
  const options = JSON.stringify({ task: 'root', model: 'openai-compatible/m' });
  const cwd = folderWith();
  const { stdout } = await execa(
    process.execPath,
    ['--max-old-space-size=80', fileURLToPath(fixture('deaf-host.js')), options],
    {
      cwd,
      extendEnv: false,
      env: { PATH: process.env.PATH, HOME: cwd, ...server.env },
      reject: false,
    },
  );
  expect([stdout, server.requests.at(-1).results[0]]).toEqual(['1', expect.stringContaining('4 million characters')]);
});

test.runIf(process.platform === 'linux')(
  'a cancelled run leaves no server behind a wrapper script, though the engine lives on',
  async () => {
    const wrapper = ['-c', '"$0" "$1"; true', process.execPath, fileURLToPath(fixture('mcp-server.js'))];
    const { engine, cwd } = await stage(script({ root: [[delegate('child')]], child: [[['mcp__s__hang', {}]]] }), {
      mcpServers: { s: { command: 'sh', args: wrapper } },
      allowedTools: ['mcp__s'],
    });
    const run = engine.run('root');
    await eventOf(run, { type: 'tool_started', tool: 'mcp__s__hang' });
    const pids = readFileSync(join(cwd, 'pids'), 'utf8').trim().split('\n');
    const living = () => Promise.all(pids.map(isAlive));
    expect(await living()).toEqual([true, true]);
    run.cancel();
    await expect.poll(living, { timeout: 20_000 }).toEqual([false, false]);
  },
);

test.each(['anthropic/m', 'openai/m'])(
  "%s: a parent compacts twice while its child's command runs, and gets the report once",
  async (model) => {
    let summaries = 0;
    const { result, server } = await play(
      ({ task, turn, isSummary, raw }) => {
        if (isSummary) return `SUMMARY ${++summaries}`;
        if (task === 'child') return turn === 0 ? { calls: [bash('until [ -e go ]; do sleep 0.01; done')] } : 'FOUND';
        if (turn === 0) return { calls: [background('child')] };
        if (summaries < 2) return { thinking: `Page ${turn}.`, calls: [read(String(turn % 2))] };
        return raw.includes('touch go') ? 'done' : { calls: [bash('touch go')] };
      },
      {
        model,
        contextWindow: 8000,
        files: { 0: 'zero '.repeat(1200), 1: 'one '.repeat(1500) },
        permissionMode: 'bypassPermissions',
      },
    );
    expect(endings(result)).toEqual({ 1: 'completed', 1.1: 'completed' });
    expect(requestsOf(server, 'root').at(-1).raw.match(/FOUND/g)).toHaveLength(1);
  },
);
