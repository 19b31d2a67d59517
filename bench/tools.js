// npm run bench:tools [AGENTS,... [FILES,... [CASE,...]]]. Tools that start a process, called by many agents at once.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { rgPath } from '@vscode/ripgrep';
import { startModelServer } from '../test/support/model-server.js';
import { timeProcess } from './measure.js';
import { fileContent, troupe } from './workloads.js';

const REPORT_DELAY = fileURLToPath(new URL('report-delay.cjs', import.meta.url));
const CALLS_EACH = 2;
const pathOf = (file) => `src/part-${file % 50}/file-${file}.ts`;
const lastLineOf = (file) => fileContent(file).trimEnd().split('\n').at(-1);
const tail = (file) => `tail -n 1 ${pathOf(file)}`;
const shell = { call: (file) => ['Bash', { command: tail(file) }], expected: lastLineOf };

// `floor` is the least that gives the same answer.
const CASES = {
  none: { call: () => ['TodoWrite', { todos: [] }], expected: () => 'The list is empty.' },
  Grep: {
    call: (file) => ['Grep', { pattern: `end of file ${file}\\.` }],
    expected: pathOf,
    floor: (file) => [rgPath, '--files-with-matches', `end of file ${file}\\.`],
  },
  Glob: {
    call: (file) => ['Glob', { pattern: `**/file-${file}.ts` }],
    expected: pathOf,
    floor: (file) => [rgPath, '--files', `--glob=**/file-${file}.ts`],
  },
  Bash: { ...shell, floor: (file) => ['bash', '-c', tail(file)] },
  sandboxed: {
    ...shell,
    mode: 'plan',
    floor: (file) => ['bwrap', '--unshare-all', '--ro-bind', '/', '/', '--dev', '/dev', 'bash', '-c', tail(file)],
  },
};

const [agentCounts, fileCounts, names] = ['16,256', '50,5000', Object.keys(CASES).join()].map((usual, index) =>
  (process.argv[index + 2] ?? usual).split(','),
);
console.log(`Node ${process.version}, ${CALLS_EACH} calls an agent\n`);
console.log('| Tool | Agents | Files | Run, s | Bare processes, s | Longest stall, ms |\n|---|--:|--:|--:|--:|--:|');
for (const files of fileCounts.map(Number)) {
  const folder = createRepository(files);
  try {
    for (const agents of agentCounts.map(Number)) {
      for (const name of names) {
        const terms = { ...CASES[name], agents, folder, fileOf: (agent, turn) => (agent * 31 + turn) % files };
        const { wallS, errors } = await timeTroupe(terms);
        const floor = terms.floor ? (await timeFloor(terms)).toFixed(2) : '';
        console.log(`| ${[name, agents, files, wallS.toFixed(2), floor, /worst (\S+)/.exec(errors)[1]].join(' | ')} |`);
      }
    }
  } finally {
    rmSync(dirname(folder), { recursive: true });
  }
}

function createRepository(files) {
  const folder = join(mkdtempSync(join(tmpdir(), 'troupe-bench-')), 'project');
  for (let file = 0; file < files; file++) {
    mkdirSync(dirname(join(folder, pathOf(file))), { recursive: true });
    writeFileSync(join(folder, pathOf(file)), fileContent(file));
  }
  execFileSync('git', ['init', '--quiet'], { cwd: folder });
  return folder;
}

async function timeTroupe({ call, expected, mode = 'bypassPermissions', agents, folder, fileOf }) {
  let [right, wrong] = [0, ''];
  const server = await startModelServer(
    ({ task, turn, results }) => {
      const agent = Number(task);
      const children = Array.from({ length: agents }, (_, index) => ['Agent', { prompt: String(index) }]);
      if (Number.isNaN(agent)) return turn === 0 ? { calls: children } : 'done';
      if (turn > 0 && results[0] === expected(fileOf(agent, turn - 1))) right++;
      else if (turn > 0) wrong = results[0];
      return turn < CALLS_EACH ? { calls: [call(fileOf(agent, turn))] } : 'done';
    },
    { keepRequests: false },
  );
  const args = troupe('--max-concurrent', String(agents), '--permission-mode', mode);
  const figures = await timeProcess(process.execPath, ['--require', REPORT_DELAY, ...args], server, folder);
  if (right !== agents * CALLS_EACH) throw new Error(`Only ${right} calls were right. ${wrong || figures.errors}`);
  return figures;
}

async function timeFloor({ floor, expected, agents, folder, fileOf }) {
  const startedAt = performance.now();
  const work = async (_, agent) => {
    for (let turn = 0; turn < CALLS_EACH; turn++) {
      const [program, ...args] = floor(fileOf(agent, turn));
      const child = spawn(program, args, {
        cwd: folder,
        env: { PATH: process.env.PATH },
        stdio: ['ignore', 'pipe', 2],
      });
      const [output] = await Promise.all([text(child.stdout), once(child, 'exit')]);
      if (output.trimEnd() !== expected(fileOf(agent, turn))) throw new Error(`${program} printed ${output}`);
    }
  };
  await Promise.all(Array.from({ length: agents }, work));
  return (performance.now() - startedAt) / 1000;
}
