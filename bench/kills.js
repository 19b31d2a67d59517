// Runs the tests' kill trial, seed after seed, until so many threads and processes have been killed.
import { killTrial } from '../test/support/kill-trial.js';

const [wanted = 500, firstSeed = 1] = process.argv.slice(2).map(Number);
const total = { runs: 0, failures: 0, threads: 0, processes: 0, unknown: 0 };
for (let seed = firstSeed; total.threads + total.processes < wanted && total.failures < 5; seed++) {
  total.runs++;
  try {
    for (const [name, count] of Object.entries(await killTrial(seed))) total[name] += count;
  } catch (error) {
    total.failures++;
    console.error(`seed ${seed}: ${error.message}`);
  }
}
console.table([total]);
process.exitCode = total.failures > 0 ? 1 : 0;
