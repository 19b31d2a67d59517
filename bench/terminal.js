// How long a key takes to show in the terminal while 1,000 subagents stream, in the conversation and in the tree.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { quantile } from 'd3-array';
import { startModelServer } from '../test/support/model-server.js';

const calls = Array.from({ length: 1000 }, (_, index) => ['Agent', { prompt: `child ${index}` }]);
const reply = { text: Array(20).fill('word '), gapMs: 25 };
const server = await startModelServer(({ task, turn }) => (task !== 'go' ? reply : turn === 0 ? { calls } : 'merged'), {
  keepRequests: false,
});
const home = mkdtempSync(join(tmpdir(), 'troupe-bench-'));
const command = [process.execPath, resolve('dist/troupe.js'), '--model', 'openai-compatible/m', '--max-agents', '1000'];
const host = spawn('python3', [resolve('test/terminal/pty-host.py'), '80', '24', ...command], {
  cwd: home,
  env: { PATH: process.env.PATH, HOME: home, TERM: 'xterm-256color', ...server.env },
  stdio: ['pipe', 'pipe', 'inherit', 'pipe'],
});
host.stdout.setEncoding('utf8');

function msUntil(keys, wanted) {
  const startedAt = performance.now();
  let seen = '';
  host.stdin.write(keys);
  return new Promise((done) => {
    host.stdout.on('data', function look(chunk) {
      seen += chunk;
      if (!seen.includes(wanted)) return;
      host.stdout.off('data', look);
      done(performance.now() - startedAt);
    });
  });
}

async function measure(name, keys, wantedAfter) {
  const times = [];
  for (let count = 1; count <= 60; count++) {
    times.push(await msUntil(keys, wantedAfter(count)));
    await sleep(50);
  }
  const [median, p95, most] = [0.5, 0.95, 1].map((share) => quantile(times, share).toFixed(0));
  console.log(`${name}: median ${median} ms, p95 ${p95} ms, most ${most} ms`);
}

console.log(`To the first prompt: ${(await msUntil('', 'Ask anything')).toFixed(0)} ms`);
await msUntil('go\r', 'queued');
await measure('Typing', 'z', (count) => 'z'.repeat(count));
await msUntil('\x15\x14', 'All agents');
await measure('Moving in the tree', '\x1b[B', (count) => ` ${count + 1} of 1001`);
if (server.open === 0) throw new Error('The agents ended before the measurement did.');
host.kill();
await once(host, 'close');
server.close();
rmSync(home, { recursive: true, force: true });
