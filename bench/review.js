// Reviews a generated repository against a scripted model: under a cap, to the end, unchanged, and after one edit.
import { appendFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { startModelServer } from '../test/support/model-server.js';

const TROUPE = fileURLToPath(new URL('../dist/troupe.js', import.meta.url));
const count = Number(process.argv[2] ?? 1000);
const home = mkdtempSync(join(tmpdir(), 'troupe-bench-'));
const cwd = join(home, 'code');

/** One file in thirteen has a fault. */
function writeFile(index) {
  const folder = join(cwd, `p${index % 12}/m${index % 50}`);
  const functions = Array.from({ length: 5 + ((index * 37) % 60) }, (_, at) => {
    const body = at === 0 && index % 13 === 0 ? 'eval(input)' : `compute(input, ${at})`;
    return `export function f${index}_${at}(input) {\n  return ${body};\n}\n`;
  });
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, `f${index}.js`), functions.join('\n'));
}

function respond({ task }) {
  if (task.startsWith('Try to refute')) return JSON.stringify({ reason: 'Nothing stops it.', verdict: 'confirmed' });
  const fault = { line: 2, quote: 'eval(input)', reason: 'Input is run.', title: 'Runs input', fix: 'Parse it.' };
  const paths = task.split('\nFile "').flatMap((file) => (file.includes('eval(') ? file.split('"', 1) : []));
  return JSON.stringify({
    findings: paths.map((path) => ({ path, ...fault, category: 'injection', severity: 'high' })),
  });
}

async function review(...flags) {
  const args = [TROUPE, 'review', '.', '--model', 'anthropic/claude-sonnet-5', '--output-format', 'json', ...flags];
  const env = { PATH: process.env.PATH, HOME: home, ...server.env };
  const { stdout, durationMs } = await execa(process.execPath, args, { cwd, env, extendEnv: false, reject: false });
  const { shards, coverage, findings, answers, usage } = JSON.parse(stdout);
  const seconds = Number((durationMs / 1000).toFixed(1));
  return {
    shards,
    reviewed: coverage.reviewed.length,
    findings: findings.length,
    ...answers,
    usd: usage.costUsd,
    seconds,
  };
}

for (let index = 0; index < count; index++) writeFile(index);
const server = await startModelServer(respond, { keepRequests: false });
const results = { capped: await review('--max-cost', '5'), rest: await review(), unchanged: await review() };
appendFileSync(join(cwd, 'p7/m7/f7.js'), '\nmore();\n');
console.table({ ...results, edited: await review() });
server.close();
rmSync(home, { recursive: true });
