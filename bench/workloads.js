import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

// `fan` is how many children each level starts, in one turn. The leaves read one file a turn, `reads` times.
export const WORKLOADS = {
  one: { fan: [], reads: 0 },
  small: { fan: [15], reads: 4 },
  wide: { fan: [256], reads: 4 },
  huge: { fan: [1000], reads: 4 },
  deep: { fan: [8, 8, 8], reads: 2 },
  long: { fan: [32], reads: 40 },
  paced: { fan: [256], reads: 4, delayMs: 300, gapMs: 10, concurrency: 256 },
  throttled: { fan: [64], reads: 4, delayMs: 250, capacityAt: () => 8, concurrency: 64 },
};

export const ROOT_TASK = 'Work at depth 0.';
export const FILE_COUNT = 40;

const WORDS = ['each', 'worker', 'checks', 'its', 'queue', 'before', 'the', 'naïve', 'retry', '队列', 'drains'];
const words = (count) => Array.from({ length: count }, (_, index) => `${WORDS[index % WORDS.length]} `);
const [REMARK, ANSWER] = [words(50), words(300)];

export const fileName = (index) => `file-${index}.txt`;

/** 8 KB, in 128 lines. */
export function fileContent(index) {
  const line = (number) => `const value${number} = compute("file ${index}", ${number});`.padEnd(63, ' /');
  return `${Array.from({ length: 127 }, (_, number) => line(number)).join('\n')}\n${`end of file ${index}.`.padEnd(63, '/')}\n`;
}

/** Runs `body` on a scratch folder that holds the files to read. */
export async function inProject(body) {
  const folder = mkdtempSync(join(tmpdir(), 'troupe-bench-'));
  for (let index = 0; index < FILE_COUNT; index++) writeFileSync(join(folder, fileName(index)), fileContent(index));
  try {
    await body(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export const TROUPE = fileURLToPath(new URL('../dist/troupe.js', import.meta.url));

/** The command line of a workload. */
export const troupe = (...flags) => [
  TROUPE,
  ...['run', ROOT_TASK, '--model', 'openai-compatible/m'],
  ...['--max-agents', '2000', '--max-depth', '3', '--context-window', '1000000', ...flags],
];

export function expectedWork({ fan, reads }) {
  const levels = [1];
  for (const width of fan) levels.push(levels.at(-1) * width);
  return { finished: levels.reduce((sum, count) => sum + count), reads: levels.at(-1) * reads };
}

/** Plays a workload as the model, and counts the agents that finished and the reads that returned their file. */
export function createScript({ fan, reads, delayMs, gapMs }) {
  const work = { finished: 0, reads: 0 };
  function reply({ task, turn, results }) {
    const depth = Number(/depth (\d+)/.exec(task)[1]);
    if (depth < fan.length && turn === 0) {
      return {
        calls: Array.from({ length: fan[depth] }, (_, part) => [
          'Agent',
          { prompt: `Work at depth ${depth + 1}, part ${part}.` },
        ]),
      };
    }
    if (depth < fan.length) {
      // A parent counts only if every child's answer reached it.
      if (results.length === fan[depth] && results.every((result) => result.includes('Finished.'))) work.finished++;
      return { text: ['Finished. '] };
    }
    if (turn > 0 && results[0].length >= 8000 && results[0].includes(`end of file ${turn - 1}.`)) work.reads++;
    if (turn < reads) return { text: REMARK, calls: [['Read', { file_path: fileName(turn) }]] };
    work.finished++;
    return { text: ['Finished. ', ...ANSWER] };
  }
  return { work, respond: (request) => ({ ...reply(request), delayMs, gapMs }) };
}
