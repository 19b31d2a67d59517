// node bench/review.js [FILES...]: reviews of real code, copied from node_modules, against a scripted model.
import { execFileSync } from 'node:child_process';
import { appendFileSync, cpSync, mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { startModelServer } from '../test/support/model-server.js';
import { timeProcess } from './measure.js';

const pathTo = (path) => fileURLToPath(new URL(path, import.meta.url));
const MODULES = pathTo('../node_modules');
const MODEL = 'openai-compatible/scripted';
const LIBRARY = `const { review } = await import(${JSON.stringify(pathTo('../dist/review.js'))});
const { status } = await review({ model: '${MODEL}', cwd: 'code', paths: ['.'], cacheDir: '../.troupe/reviews' });
process.exitCode = Number(status !== 'completed');`;
const INTERFACES = {
  command: [pathTo('../dist/troupe.js'), 'review', 'code', '--model', MODEL],
  library: ['--input-type=module', '--eval', LIBRARY],
};

const sources = readdirSync(MODULES, { recursive: true })
  .filter((path) => /(?<!\.d|\.min)\.[jt]s$/.test(path) && !path.includes('node_modules'))
  .filter((path) => statSync(join(MODULES, path)).isFile() && statSync(join(MODULES, path)).size < 2 ** 16)
  .sort();

/** A reviewer of correctness reports the first `catch` of each file. One in `oneIn` first searches and reads once. */
function respond({ task, turn, system }, oneIn) {
  if (task.startsWith('Try to refute')) return JSON.stringify({ reason: 'Nothing stops it.', verdict: 'confirmed' });
  const files = task.split('\nFile "').slice(1);
  const pathOf = (file) => file.split('"', 1)[0];
  if (turn === 0 && oneIn && (task.length + system.length) % oneIn === 0) {
    const names = task.match(/(?<=function |const |class )\w{8,}/g) ?? ['nothingAtAll'];
    const pattern = names[system.length % names.length];
    return {
      calls: [
        ['Grep', { pattern }],
        ['Read', { file_path: pathOf(files[0]), limit: 100 }],
      ],
    };
  }
  const fault = {
    reason: 'It goes on.',
    title: 'Hides an error',
    category: 'error-handling',
    severity: 'low',
    fix: '',
  };
  const findings = (system.includes('correctness:') ? files : []).flatMap((file) => {
    const [, line, quote] = /^ (\d+)\t(.*\bcatch \(.*)$/m.exec(file) ?? [];
    return line ? { path: pathOf(file), line: Number(line), quote, ...fault } : [];
  });
  return JSON.stringify({ findings });
}

async function timeReviews(home, edited, args, oneIn) {
  let calls = 0;
  const server = await startModelServer((request) => ++calls && respond(request, oneIn), { keepRequests: false });
  const time = async () => {
    calls = 0;
    // The server stays, since its address is part of what an answer is kept under.
    const { wallS, peakMiB, exitCode, errors } = await timeProcess(
      process.execPath,
      args,
      { ...server, close() {} },
      home,
    );
    if (exitCode !== 0) throw new Error(`The review did not complete: ${errors}`);
    return `${wallS.toFixed(2)} s, ${Math.round(peakMiB)} MiB, ${calls} calls`;
  };
  const times = { first: await time(), unchanged: await time() };
  appendFileSync(edited, '\nmore();\n');
  times['one file edited'] = await time();
  server.close();
  rmSync(join(home, '.troupe'), { recursive: true });
  return times;
}

for (const count of process.argv.length > 2 ? process.argv.slice(2).map(Number) : [20, 5000]) {
  const home = mkdtempSync(join(tmpdir(), 'troupe-bench-'));
  const paths = Array.from({ length: count }, (_, index) => sources[Math.floor((index * sources.length) / count)]);
  for (const path of paths) cpSync(join(MODULES, path), join(home, 'code', path));
  execFileSync('git', ['init', '--quiet'], { cwd: join(home, 'code'), env: { PATH: process.env.PATH } });
  const edited = join(home, 'code', paths[count >> 1]);
  for (const [name, oneIn] of [['command'], ['library'], ['command', Math.ceil(count / 200)]]) {
    const times = await timeReviews(home, edited, INTERFACES[name], oneIn);
    console.log(`${count} files, ${name}${oneIn ? `, one reviewer in ${oneIn} looks things up` : ''}:`, times);
  }
  rmSync(home, { recursive: true });
}
