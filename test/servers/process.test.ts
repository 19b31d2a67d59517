// What both servers owe their client as processes.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { isAlive, troupe } from '../support/command.ts';
import { bash, delegate, SILENCE, script } from '../support/scenario.ts';
import { launch, setting } from './support.ts';

const soon = (check) => vi.waitFor(check, { timeout: 20_000 });

/** By hand, since an official client kills a server that is slow to end. */
function wireTo({ child, lines }) {
  let last = 0;
  const send = (method, params) =>
    child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: ++last, method, params })}\n`);
  const answer = () =>
    soon(
      () =>
        lines()
          .map((line) => JSON.parse(line))
          .find(({ id, method }) => id === last && !method).result,
    );
  return { send, answer };
}

const START = {
  async mcp({ send, answer }) {
    send('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 't', version: '1' } });
    await answer();
    send('tools/call', { name: 'run', arguments: { prompt: 'root' } });
  },
  async acp({ send, answer }, cwd) {
    send('initialize', { protocolVersion: 1 });
    await answer();
    send('session/new', { cwd, mcpServers: [] });
    send('session/prompt', { sessionId: (await answer()).sessionId, prompt: [{ type: 'text', text: 'root' }] });
  },
};

const LEAVING = {
  'closes its input': ({ child }) => child.stdin.end(),
  'sends SIGTERM': ({ child }) => child.kill('SIGTERM'),
  'stops reading': ({ child }, wire) => {
    child.stdout.destroy();
    wire.send('ping', {});
  },
};

describe.each(['mcp', 'acp'])('troupe %s', (protocol) => {
  test.each(Object.keys(LEAVING))('a client that %s has its runs cancelled, and the process ends', async (way) => {
    const scene = await setting(
      script({ root: [[delegate('a'), delegate('b')]], a: [SILENCE], b: [[bash('echo $$ > p; mv p pid; sleep 300')]] }),
    );
    const started = launch([protocol, '--permission-mode', 'bypassPermissions'], scene);
    const [wire, pidFile] = [wireTo(started), join(scene.cwd, 'pid')];
    await START[protocol](wire, scene.cwd);
    await soon(() => expect([existsSync(pidFile), scene.server.open]).toEqual([true, 1]));
    LEAVING[way](started, wire);
    expect([await started.exited, started.errors()]).toEqual([0, '']);
    expect(await isAlive(readFileSync(pidFile, 'utf8').trim())).toBe(false);
    expect(JSON.parse((await troupe(['runs', '--json'], scene)).stdout).runs).toMatchObject([{ status: 'cancelled' }]);
  });

  test('only protocol goes to standard output, and a line that is no JSON harms nothing', async () => {
    const policy = "console.log('Loud'); export default { name: 'loud', rankRun: () => 0 };";
    const scene = await setting(() => 'Answered', { files: { 'loud.mjs': policy } });
    const started = launch([protocol, '--policy', './loud.mjs'], scene);
    const wire = wireTo(started);
    started.child.stdin.write('nonsense\n');
    await START[protocol](wire, scene.cwd);
    await wire.answer();
    expect(started.lines().join()).toContain('Answered');
    expect(started.lines().filter((line) => JSON.parse(line).jsonrpc !== '2.0')).toEqual([]);
    expect(started.errors()).toContain('Loud');
  });

  test('wrong flags end it at once, and empty input ends it quietly', async () => {
    const wrong = await troupe([protocol, '--max-depth', 'deep']);
    expect([wrong.exitCode, wrong.stdout, wrong.stderr]).toEqual([2, '', expect.stringContaining('--max-depth must')]);
    expect((await troupe([protocol, 'a task'])).stderr).toContain('takes only flags');
    expect(await troupe([protocol])).toMatchObject({ exitCode: 0, stdout: '', stderr: '' });
  });
});
