// node bench/features.js [wires|replies|compaction|records]: the command's features, on small and large inputs.
import assert from 'node:assert';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { startModelServer } from '../test/support/model-server.js';
import { measure, timeProcess } from './measure.js';
import { createScript, inProject, TROUPE, troupe, WORKLOADS } from './workloads.js';

const STEPS = { wires, replies, compaction, records };
const PROVIDERS = ['openai-compatible', 'anthropic', 'openai', 'google'];
const RUNS = 3;

const asked = process.argv.slice(2);
for (const name of asked.length > 0 ? asked : Object.keys(STEPS)) await inProject(STEPS[name]);

async function wires(folder) {
  for (const workload of ['small', 'wide', 'long']) {
    for (const provider of PROVIDERS) {
      const args = troupe('--model', `${provider}/m`);
      await report(`${workload}, ${provider}`, () => measure(process.execPath, args, WORKLOADS[workload], folder));
    }
  }
}

/** One reply of many events, each of which needs unescaping. */
async function replies(folder) {
  for (const events of [10_000, 100_000]) {
    for (const provider of PROVIDERS) {
      const text = Array.from({ length: events }, (_, index) => `"${index}"\n`);
      await report(`a reply of ${events} events, ${provider}`, () =>
        against(() => ({ text }), troupe('--model', `${provider}/m`), folder),
      );
    }
  }
}

async function compaction(folder) {
  for (const [readers, window] of [
    [1, 30_000],
    [32, 1_000_000],
    [32, 30_000],
  ]) {
    let summaries;
    await report(`${readers} readers of 40 turns, window ${window}`, async () => {
      const { work, respond } = createScript({ fan: [readers], reads: 40 });
      summaries = 0;
      const summarise = (request) => (request.isSummary ? `Summary ${++summaries}.` : respond(request));
      const run = await against(summarise, troupe('--context-window', String(window)), folder);
      assert.deepEqual(work, { finished: readers + 1, reads: readers * 40 });
      return run;
    });
    console.log(`  with ${summaries} summaries`);
  }
}

async function records(folder) {
  for (const workload of ['small', 'huge']) {
    rmSync(join(folder, '.troupe'), { recursive: true, force: true });
    assert.ifError((await measure(process.execPath, troupe(), WORKLOADS[workload], folder)).fault);
    for (const command of ['runs', 'show last', 'show last 1.7', 'stats last', 'resume last']) {
      await report(`${command}, after ${workload}`, () =>
        against(assert.fail, [TROUPE, ...command.split(' ')], folder),
      );
    }
  }
}

async function against(respond, args, folder) {
  return timeProcess(process.execPath, args, await startModelServer(respond, { keepRequests: false }), folder);
}

async function report(label, time) {
  const runs = [];
  while (runs.length < RUNS) runs.push(await time());
  for (const { fault, exitCode, errors } of runs) assert(!fault && !exitCode, `${label}: ${fault ?? ''} ${errors}`);
  const median = (figure) => runs.map((run) => run[figure]).sort((a, b) => a - b)[RUNS >> 1];
  console.log(
    `${label}: ${median('wallS').toFixed(2)} s, ${median('cpuS').toFixed(2)} CPU-s, ${median('peakMiB').toFixed(0)} MiB`,
  );
}
