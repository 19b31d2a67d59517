// node bench/capacities.js: the `throttled` workload at several capacities, against the ideal time for each.
import { measure } from './measure.js';
import { inProject, troupe, WORKLOADS } from './workloads.js';

const { throttled } = WORKLOADS;
const CAPACITIES = {
  3: () => 3,
  8: () => 8,
  20: () => 20,
  '4, then 16 after 5 s': (ms) => (ms < 5000 ? 4 : 16),
  '16, then 4 after 3 s': (ms) => (ms < 3000 ? 16 : 4),
};

/** The root's two calls go alone, and between them the server is always full. */
function idealMs(capacityAt) {
  const { fan, reads, delayMs } = throttled;
  let now = delayMs;
  for (let left = fan[0] * (reads + 1); left > 0; now += delayMs) left -= capacityAt(now);
  return now + delayMs;
}

console.log('| Capacity | Ideal s | Wall s | Ratio |\n|---|--:|--:|--:|');
await inProject(async (folder) => {
  for (const [name, capacityAt] of Object.entries(CAPACITIES)) {
    const args = troupe('--max-concurrent', String(throttled.concurrency));
    const { wallS, fault } = await measure(process.execPath, args, { ...throttled, capacityAt }, folder);
    const idealS = idealMs(capacityAt) / 1000;
    console.log(`| ${name} | ${idealS.toFixed(2)} | ${fault ?? wallS.toFixed(2)} | ${(wallS / idealS).toFixed(2)} |`);
  }
});
