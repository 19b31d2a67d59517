// How fast the simulator is, and how close it comes to queueing theory and to the real engine.
import { simulate } from '../dist/simulation.js';

const rowOf = async (workload, options) =>
  (await simulate({ workload, policies: ['default'], seeds: 1, ...options })).policies[0];
const percent = (actual, expected) => `${(100 * (actual / expected - 1)).toFixed(1)}%`;

async function timed(workload, options) {
  const startedAt = performance.now();
  const { calls } = await rowOf(workload, options);
  return { calls, ms: performance.now() - startedAt };
}

function erlangWaitMs(servers, load, serviceMs) {
  const offered = servers * load;
  let blocking = 1;
  for (let count = 1; count <= servers; count++) blocking = (offered * blocking) / (count + offered * blocking);
  return ((blocking / (1 - load * (1 - blocking))) * serviceMs) / (servers - offered);
}

for (const workload of ['mixed', 'throttled']) {
  const { calls, ms } = await timed(workload, { seeds: 20 });
  console.log(`${workload}: ${Math.round((20 * calls) / ms)}k calls a second, drawing the workload included`);
}

const QUEUES = {
  'runs that wait for a slot': (runs) => ({ runs, agents: { job: { turns: 3 } } }),
  'children that wait for a slot': (fanOut) => ({ agents: { lead: { fanOut, children: 'job' }, job: { turns: 3 } } }),
  'calls that wait for the model': (runs) => ({
    runs,
    limits: { maxConcurrent: runs },
    provider: { capacity: 8 },
    agents: { job: { turns: 3 } },
  }),
};
for (const [name, workloadOf] of Object.entries(QUEUES)) {
  // Each length does the same work in all, so that none is timed more roughly than another.
  const times = [];
  for (const length of [500, 5000, 50_000]) {
    const seeds = 150_000 / length;
    times.push((await timed(workloadOf(length), { seeds })).ms / seeds);
  }
  const [first, second] = [1, 2].map((at) => (times[at] / times[at - 1]).toFixed(1));
  console.log(`${name}: 5,000 take ${first} times as long as 500, and 50,000 take ${second} times as long as 5,000`);
}

// The larger the queue, the slower it settles.
for (const [servers, load, seeds] of [
  [1, 0.5, 10],
  [4, 0.7, 10],
  [32, 0.9, 40],
]) {
  const workload = {
    limits: { maxConcurrent: servers },
    runs: 200_000,
    arrivalGapMs: { exponential: 1000 / (servers * load) },
    agents: { job: { turns: 1, prefixTokens: 0, modelMs: { exponential: 1000 } } },
  };
  const { queueMs } = await rowOf(workload, { policies: ['fifo'], seeds });
  console.log(
    `M/M/${servers} at ${load}: the mean wait is ${percent(queueMs, erlangWaitMs(servers, load, 1000))} off Erlang C`,
  );
}

// Everything arrives at once, so that the makespan depends on the scheduling and not on the last arrival.
for (const [workload, runs] of [
  ['fan-out', 3],
  ['deep', 3],
  ['skewed', 20],
  ['throttled', 40],
]) {
  const { makespanMs, meanMs, live } = await rowOf(workload, { live: true, sweep: { runs: [runs], load: [1000] } });
  console.log(
    `${workload}, live: makespan ${percent(live.makespanMs, makespanMs)}, mean ${percent(live.meanMs, meanMs)}`,
  );
}
