// npm run bench:calls. What one Bash call and one MCP call add to a turn, with few and with many agents alive.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { startModelServer } from '../test/support/model-server.js';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const REFERENCE_SERVER = here('../node_modules/@modelcontextprotocol/server-everything/dist/index.js');
const ROUNDS = 30;
const CALLS = {
  'TodoWrite (a bare turn)': ['TodoWrite', { todos: [] }],
  Bash: ['Bash', { command: 'true' }],
  MCP: ['mcp__reference__echo', { message: 'hello' }],
};

const folder = mkdtempSync(join(tmpdir(), 'troupe-bench-'));
writeFileSync(
  join(folder, 'mcp.json'),
  JSON.stringify({ mcpServers: { reference: { command: process.execPath, args: [REFERENCE_SERVER] } } }),
);
console.log(
  `Node ${process.version}, median ms of ${ROUNDS} turns\n\n| Mode | Agents live | ${Object.keys(CALLS).join(' | ')} |\n|---|--:|--:|--:|--:|`,
);
try {
  for (const mode of ['bypassPermissions', 'plan']) {
    for (const live of [1, 256]) console.log(`| ${[mode, live, ...(await measure(mode, live))].join(' | ')} |`);
  }
} finally {
  rmSync(folder, { recursive: true });
}

/** One agent makes the calls in turn, while the others wait for a reply. A turn is timed from request to request. */
async function measure(mode, live) {
  const calls = Object.values(CALLS);
  const arrivals = [];
  const [allLive, finished] = [Promise.withResolvers(), Promise.withResolvers()];
  let waiting = 0;
  let fault = '';
  const server = await startModelServer(
    async ({ task, turn, results }) => {
      if (task === 'lead') {
        const prompts = ['work', ...Array(live - 2).fill('wait')];
        return turn === 0 ? { calls: prompts.map((prompt) => ['Agent', { prompt }]) } : 'done';
      }
      if (turn === 0 && ++waiting >= live - 1) allLive.resolve();
      if (task === 'wait') return finished.promise;
      await allLive.promise;
      arrivals.push(performance.now());
      if (results[0]?.startsWith('Error')) fault = results[0];
      if (turn < ROUNDS * calls.length) return { calls: [calls[turn % calls.length]] };
      finished.resolve('done');
      return 'done';
    },
    { keepRequests: false },
  );
  const flags = [
    '--model',
    'openai-compatible/m',
    '--max-concurrent',
    '256',
    '--mcp-config',
    'mcp.json',
    '--allowed-tools',
    'mcp__reference',
    '--permission-mode',
    mode,
  ];
  const child = spawn(process.execPath, [here('../dist/troupe.js'), 'run', live > 1 ? 'lead' : 'work', ...flags], {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: folder, OPENAI_BASE_URL: server.env.OPENAI_BASE_URL },
    stdio: 'ignore',
  });
  const [exitCode] = await once(child, 'exit');
  server.close();
  if (exitCode !== 0 || fault) throw new Error(`The run failed, with exit code ${exitCode}. ${fault}`);
  const turns = arrivals.slice(1).map((at, index) => at - arrivals[index]);
  return calls.map((_, kind) =>
    turns
      .filter((_, turn) => turn % calls.length === kind)
      .sort((a, b) => a - b)
      [ROUNDS >> 1].toFixed(1),
  );
}
