// node bench/policies.js [TRACE.jsonl.gz]: every policy on every built-in workload, and on a trace, as Markdown.
import { formatDuration } from '../dist/index.js';
import { simulate } from '../dist/simulation.js';

const [trace] = process.argv.slice(2);
const columns = [
  ...['mixed', 'throttled', 'skewed', 'fan-out', 'deep'].map((workload) => [`\`${workload}\``, { workload }]),
  ...(trace ? [0.8, 1.2] : []).map((load) => [`Traces at ${load}`, { workload: trace, sweep: { load: [load] } }]),
];
const results = [];
for (const [, options] of columns) results.push((await simulate({ ...options, seeds: 50 })).policies);

const line = (cells) => console.log(`| ${cells.join(' | ')} |`);
for (const measure of ['meanMs', 'p99Ms', 'makespanMs']) {
  line([measure, ...columns.map(([head]) => head)]);
  line(['---', ...columns.map(() => '--:')]);
  for (const [index, { name }] of results[0].entries()) {
    const cellOf = (rows) =>
      index === 0 ? formatDuration(rows[0][measure]) : (rows[index][measure] / rows[0][measure]).toFixed(2);
    line([`\`${name}\``, ...results.map(cellOf)]);
  }
  console.log();
}
