// node --expose-gc bench/scale.js [map|waiting|crowd|soak]: what holds at ten times the size. The model runs in another process.
import assert from 'node:assert';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createEngine } from '../dist/index.js';
import { startModelServer } from '../test/support/model-server.js';
import { timeProcess } from './measure.js';
import { createScript, inProject, TROUPE } from './workloads.js';

const MODEL = 'openai-compatible/m';
const mebibytes = (bytes) => `${Math.round(bytes / 2 ** 20)} MiB`;
const STEPS = { map, waiting, crowd, soak };

/** The first word of a task says how it goes. */
function respond({ task, turn }) {
  const kind = task.split(' ')[0];
  const child = (prompt) => ['Agent', { prompt }];
  if (kind === 'slow') return () => {};
  if (kind === 'refused') return { status: 400 };
  if (kind === 'shell' && turn === 0) return { calls: [['Bash', { command: 'sleep 60 & echo started' }]] };
  if (kind === 'fan' && turn === 0) return { calls: ['plain', 'shell', 'refused'].map(child) };
  if (kind === 'stuck' && turn === 0) return { calls: [child('slow'), ['Bash', { command: 'sleep 60' }]] };
  return 'Done.';
}

async function withEngine(options, body) {
  const server = fork(new URL(import.meta.url), ['serve'], { env: {} });
  const [env] = await once(server, 'message');
  const engine = await createEngine({ model: MODEL, env: { ...env, PATH: process.env.PATH }, ...options });
  try {
    await body(engine);
  } finally {
    await engine.close();
    server.kill();
  }
}

async function timeMap(folder, count, respond, flags = []) {
  writeFileSync(join(folder, 'items'), Array.from({ length: count }, (_, index) => index).join('\n'));
  const server = await startModelServer(respond, { keepRequests: false });
  const args = [TROUPE, 'map', 'Work at depth 1, part {item}.', '--items', 'items', '--model', MODEL, ...flags];
  const { wallS, peakMiB, exitCode, errors } = await timeProcess(process.execPath, args, server, folder);
  assert.equal(exitCode, 0, errors);
  return { wallS, figures: `${wallS.toFixed(2)} s and ${peakMiB.toFixed(0)} MiB` };
}

async function map(folder) {
  for (const [reads, ...flags] of [[0], [4], [4, '--max-threads', '8']]) {
    const seconds = [];
    for (const count of [1000, 10_000]) {
      const { work, respond } = createScript({ fan: [count], reads });
      const { wallS, figures } = await timeMap(folder, count, respond, flags);
      assert.deepEqual(work, { finished: count, reads: count * reads });
      seconds.push(wallS);
      console.log(`map: ${[count, 'items of', reads, 'reads', ...flags].join(' ')} in ${figures}`);
    }
    console.log(`map: ten times the items take ${(seconds[1] / seconds[0]).toFixed(1)} times as long`);
  }
}

/** The model answers only once every agent is waiting for it. */
async function waiting(folder) {
  for (const count of [1, 10, 100, 1000]) {
    const held = [];
    const respond = () =>
      new Promise((answer) => {
        if (held.push(answer) === count) for (const each of held) each('Done.');
      });
    const { figures } = await timeMap(folder, count, respond, ['--max-concurrent', String(count)]);
    console.log(`waiting: ${count} agents at once in ${figures}`);
  }
}

function crowd(cwd) {
  return withEngine({ cwd, journalDir: join(cwd, 'runs'), maxThreads: 2, maxConcurrent: 5000 }, async (engine) => {
    const run = engine.map(
      'slow {item}',
      Array.from({ length: 5000 }, (_, index) => String(index)),
    );
    while (Object.values(run.snapshot().agents).filter(({ state }) => state === 'thinking').length < 5000)
      await sleep(500);
    await sleep(3000);
    const startedAt = performance.now();
    run.cancel();
    await run.result;
    const peak = mebibytes(1024 * process.resourceUsage().maxRSS);
    console.log(
      `crowd: 5,000 live agents peak at ${peak}, and are cancelled in ${Math.round(performance.now() - startedAt)} ms`,
    );
  });
}

function soak(cwd) {
  async function level() {
    // Idle threads end after 30 seconds, and idle connections after a minute.
    await sleep(65_000);
    globalThis.gc();
    const [threads, files] = ['task', 'fd'].map((name) => readdirSync(`/proc/self/${name}`).length);
    const children = readFileSync(`/proc/self/task/${process.pid}/children`, 'utf8').trim().split(' ').length - 1;
    const { heapUsed, rss } = process.memoryUsage();
    return `heap ${mebibytes(heapUsed)}, resident ${mebibytes(rss)}, ${threads} threads, ${files} files and sockets, ${children} child processes`;
  }
  return withEngine({ cwd, journalDir: join(cwd, 'runs'), permissionMode: 'bypassPermissions' }, async (engine) => {
    async function play(count) {
      for (let index = 0; index < count; index++) {
        const kind = ['plain', 'fan', 'refused', 'stuck'][index % 4];
        await engine.run(kind, { signal: kind === 'stuck' ? AbortSignal.timeout(index % 50) : undefined }).result;
      }
    }
    await play(40);
    console.log(`soak: after 40 runs, ${await level()}`);
    await play(2000);
    console.log(`soak: after 2,000 more, ${await level()}`);
  });
}

const asked = process.argv.slice(2);
if (asked[0] === 'serve') process.send((await startModelServer(respond, { keepRequests: false })).env);
else for (const name of asked.length > 0 ? asked : Object.keys(STEPS)) await inProject(STEPS[name]);
