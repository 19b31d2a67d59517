// What the journal costs in time, disk and memory, and how fast a large run resumes.
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { startModelServer } from '../test/support/model-server.js';
import { measure, timeProcess } from './measure.js';
import { inProject, ROOT_TASK, TROUPE, WORKLOADS } from './workloads.js';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const PAIRS = 15;
let [folder, journalDir] = [];
const host = (options) => [
  here('../test/fixtures/deaf-host.js'),
  JSON.stringify({ task: ROOT_TASK, model: 'openai-compatible/m', maxAgents: 2000, ...options }),
];
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const onlyJournal = () => join(journalDir, readdirSync(journalDir)[0], 'journal.jsonl');
const clear = () => rmSync(journalDir, { recursive: true, force: true });
const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;

await inProject(async (scratch) => {
  [folder, journalDir] = [scratch, join(scratch, '.troupe/runs')];
  for (const step of [costOnWide, resumeOfHuge, forks, largeOutputs]) {
    clear();
    await step();
  }
});

async function costOnWide() {
  const [without, withIt] = [[], []];
  for (let pair = 0; pair < PAIRS; pair++) {
    without.push(await play(host({}), WORKLOADS.wide));
    withIt.push(await play(host({ journalDir }), WORKLOADS.wide));
  }
  for (const figure of ['wallS', 'cpuS']) {
    const [a, b] = [without, withIt].map((runs) => median(runs.map((run) => run[figure])));
    console.log(
      `wide, ${figure}: ${a.toFixed(2)} in memory, ${b.toFixed(2)} on disk (${(100 * (b / a - 1)).toFixed(1)}%)`,
    );
  }
  console.log(`wide's journal: ${megabytes(statSync(onlyJournal()).size)}`);
}

/** The journal is cut back as a kill would leave it, and the command is timed to its first model request. */
async function resumeOfHuge() {
  await play(host({ journalDir }), WORKLOADS.huge);
  const lines = readFileSync(onlyJournal(), 'utf8').split('\n');
  const lastReply = lines.findLastIndex((line) => line.startsWith('{"type":"reply"'));
  for (const [label, kept] of [
    ['half done', lines.length >> 1],
    ['all but the last reply', lastReply],
  ]) {
    const waits = [];
    for (let run = 0; run < 5; run++) {
      writeFileSync(onlyJournal(), `${lines.slice(0, kept).join('\n')}\n`);
      const server = await startModelServer(() => 'Finished.');
      const startedAt = Date.now();
      await complete([TROUPE, 'resume', 'last'], server);
      waits.push(server.requests[0].at - startedAt);
    }
    console.log(`huge, ${label}: first request ${median(waits)} ms after the start of troupe resume`);
  }
}

async function forks() {
  const text = 'lorem ipsum dolor sit amet, consectetur adipiscing\n'.repeat(900);
  writeFileSync(join(folder, 'part'), text);
  const turns = [
    Array(100).fill(['Read', { file_path: 'part' }]),
    Array(100).fill(['Agent', { prompt: 'Branch.', fork: true }]),
  ];
  let history = 0;
  const server = await startModelServer(
    ({ turn, raw }) => {
      if (turn === 1) history = raw.length;
      return turns[turn] ? { calls: turns[turn] } : 'Finished.';
    },
    { keepRequests: false },
  );
  const { wallS, peakMiB } = await complete(host({ journalDir, contextWindow: 4_000_000 }), server);
  const size = megabytes(statSync(onlyJournal()).size);
  console.log(
    `100 forks of ${megabytes(history)}: a journal of ${size}, ${wallS.toFixed(1)} s, peak ${peakMiB.toFixed(0)} MiB`,
  );
}

async function largeOutputs() {
  for (const bytes of [20, 20e6, 40e6]) {
    const calls = (task) =>
      task === ROOT_TASK
        ? Array.from({ length: 50 }, (_, index) => ['Agent', { prompt: `Part ${index}.` }])
        : [['Bash', { command: `yes '${task} has a long line of output' | head -c ${bytes}` }]];
    const server = await startModelServer(({ task, turn }) => (turn === 0 ? { calls: calls(task) } : 'Finished.'));
    const { wallS, peakMiB } = await complete(host({ journalDir, allowedTools: ['Bash'] }), server);
    console.log(`50 outputs of ${bytes} bytes: ${wallS.toFixed(1)} s, peak ${peakMiB.toFixed(0)} MiB`);
    clear();
  }
}

async function play(args, workload) {
  const run = await measure(process.execPath, args, workload, folder);
  if (run.fault) throw new Error(`${run.fault}\n${run.errors}`);
  return run;
}

async function complete(args, server) {
  const run = await timeProcess(process.execPath, args, server, folder);
  if (run.exitCode !== 0) throw new Error(run.errors);
  return run;
}
