// npm run bench -- [WORKLOAD...] [--runs N] [--only NAME,NAME] [--node PATH]
import { execFileSync } from 'node:child_process';
import { availableParallelism, cpus } from 'node:os';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { measure } from './measure.js';
import { inProject, ROOT_TASK, troupe, WORKLOADS } from './workloads.js';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const PEERS = ['pi', 'ai-sdk', 'openai-agents'];
const CONTENDERS = {
  floor: () => [here('floor.js'), ROOT_TASK],
  ...Object.fromEntries(PEERS.map((peer) => [peer, () => [here(`peers/${peer}.js`), ROOT_TASK]])),
  troupe: ({ concurrency }) => troupe(...(concurrency ? ['--max-concurrent', String(concurrency)] : [])),
  'troupe-packed': () => troupe('--max-threads', '2', '--max-concurrent', '1000'),
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    runs: { type: 'string', default: '3' },
    only: { type: 'string', default: Object.keys(CONTENDERS).join() },
    // The peers need a newer Node than Troupe does, and everyone runs on the same one.
    node: { type: 'string', default: here('peers/node_modules/node/bin/node') },
  },
});
const workloads = positionals.length > 0 ? positionals : Object.keys(WORKLOADS);
const names = values.only.split(',');
const unknown = workloads.find((name) => !WORKLOADS[name]) ?? names.find((name) => !CONTENDERS[name]);
if (unknown) {
  console.error(
    `Unknown name "${unknown}". Workloads: ${Object.keys(WORKLOADS)}. Contenders: ${Object.keys(CONTENDERS)}.`,
  );
  process.exit(2);
}

const version = execFileSync(values.node, ['--version'], { encoding: 'utf8' }).trim();
console.log(`Node ${version}, ${availableParallelism()} cores of ${cpus()[0].model}, medians of ${values.runs}\n`);
console.log(
  '| Workload | Contender | Wall s | CPU s | Peak MiB | Speed against the fastest peer |\n|---|---|--:|--:|--:|--:|',
);
await inProject(async (folder) => {
  for (const workload of workloads) printRows(workload, await measureAll(WORKLOADS[workload], folder));
});

/** Contenders take turns, so that a slow minute on the machine falls on all of them. */
async function measureAll(workload, folder) {
  const samples = new Map(names.map((name) => [name, []]));
  for (let run = 0; run < Number(values.runs); run++) {
    for (const name of names)
      samples.get(name).push(await measure(values.node, CONTENDERS[name](workload), workload, folder));
  }
  return [...samples].map(([name, runs]) => {
    const median = (figure) => runs.map((run) => run[figure]).sort((a, b) => a - b)[runs.length >> 1];
    return {
      name,
      failed: runs.find((run) => run.fault),
      wallS: median('wallS'),
      cpuS: median('cpuS'),
      peakMiB: median('peakMiB'),
    };
  });
}

function printRows(workload, rows) {
  const peerWallS = Math.min(
    ...rows.filter(({ name, failed }) => PEERS.includes(name) && !failed).map((row) => row.wallS),
  );
  for (const { name, failed, wallS, cpuS, peakMiB } of rows) {
    const ratio = Number.isFinite(peerWallS) ? `${(peerWallS / wallS).toFixed(2)}×` : '';
    const cells = failed ? ['', '', '', failed.fault] : [wallS.toFixed(2), cpuS.toFixed(2), peakMiB.toFixed(0), ratio];
    console.log(`| ${[workload, name, ...cells].join(' | ')} |`);
    if (failed && name.startsWith('troupe')) {
      console.error(failed.errors.slice(-2000));
      process.exitCode = 1;
    }
  }
}
