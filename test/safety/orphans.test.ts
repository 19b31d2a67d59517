import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { isAlive, troupe } from '../support/command.ts';
import { bash, delegate, fan, folderWith, play, serverFor } from '../support/scenario.ts';

const SERVER = fileURLToPath(new URL('../fixtures/mcp-server.js', import.meta.url));
const mcpServers = { s: { command: 'sh', args: ['-c', '"$0" "$1"; true', process.execPath, SERVER] } };
const STUBBORN = "trap '' TERM INT HUP; setsid sleep 300 >/dev/null 2>&1 & echo $! >> pids; echo $$ >> pids; sleep 300";
const pidsIn = (cwd) =>
  existsSync(join(cwd, 'pids')) ? readFileSync(join(cwd, 'pids'), 'utf8').trim().split('\n') : [];
const allEnd = (cwd) =>
  expect
    .poll(async () => (await Promise.all(pidsIn(cwd).map(isAlive))).includes(true), { timeout: 20_000 })
    .toBe(false);
const onLinux = test.runIf(process.platform === 'linux');

onLinux.each(['SIGINT', 'SIGTERM', 'SIGKILL'])(
  'after %s no shell, hook, MCP server or daemon of theirs is left',
  async (signal) => {
    const server = await serverFor(({ task }) => ({
      // So many commands that the last is the launcher's.
      calls: {
        root: fan(2),
        'child 0': [...Array(9).fill(bash('true')), bash(STUBBORN)],
        'child 1': [['Glob', { pattern: '*' }]],
      }[task],
    }));
    const hooks = { PreToolUse: [{ matcher: 'Glob', hooks: [{ type: 'command', command: STUBBORN }] }] };
    const [cwd, HOME] = [folderWith(), folderWith({ '.troupe/settings.json': JSON.stringify({ hooks, mcpServers }) })];
    const running = troupe(['run', 'root', '--model', 'anthropic/m', '--permission-mode', 'bypassPermissions'], {
      cwd,
      env: { ...server.env, HOME },
    });
    await expect.poll(() => pidsIn(cwd), { timeout: 30_000 }).toHaveLength(6);
    running.kill(signal);
    await running;
    await allEnd(cwd);
  },
);

onLinux('twenty children share one server, which ends with the run though the engine lives on', async () => {
  const { cwd, result } = await play(
    ({ task, turn }) => (turn > 0 ? 'done' : { calls: task === 'root' ? fan(20) : [['mcp__s__name', {}]] }),
    { mcpServers, allowedTools: ['mcp__s'], maxThreads: 2 },
  );
  expect([result.status, pidsIn(cwd).length]).toEqual(['completed', 2]);
  await allEnd(cwd);
});

onLinux("an agent's daemon ends with that agent, while the run goes on", async () => {
  const cwd = folderWith();
  const daemon = bash(
    "setsid sh -c 'echo $$ > pids; exec sleep 300' >/dev/null 2>&1 & until [ -s pids ]; do sleep 0.01; done",
  );
  const seen = [];
  await play(
    async ({ task, turn }) => {
      if (turn === 0) return { calls: [task === 'root' ? delegate('child') : daemon] };
      seen.push(task === 'child' ? await isAlive(pidsIn(cwd)[0]) : await allEnd(cwd).then(() => 'ended'));
      return 'done';
    },
    { cwd, permissionMode: 'bypassPermissions' },
  );
  expect(seen).toEqual([true, 'ended']);
});

onLinux(
  'a command and a server are left neither by a thread that dies, nor by the agent that fails of it',
  async () => {
    const tools = [new URL('../fixtures/unruly-tool.js', import.meta.url)];
    const daemon = bash("setsid sh -c 'echo $$ >> pids; exec sleep 300' >/dev/null 2>&1 & sleep 0.1");
    const { cwd, result } = await play(({ turn }) => ({ calls: [turn === 0 ? daemon : ['Unruly', { act: 'exit' }]] }), {
      tools,
      mcpServers,
      permissionMode: 'bypassPermissions',
    });
    expect([result.reason, pidsIn(cwd).length >= 2]).toEqual(['crash', true]);
    await allEnd(cwd);
  },
);
