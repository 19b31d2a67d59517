// What piscina loads. Compiling the bundle of `thread.ts` is much of a thread's start-up, so threads share that work.
import { readFileSync } from 'node:fs';
import { getPriority, setPriority } from 'node:os';
import { join } from 'node:path';
import { workerData } from 'node:worker_threads';
import { compileShared } from './code-cache.ts';
import type { AgentTask, runAgent } from './thread.ts';

// Every agent waits on the host, so the host should get a core first. Only on Linux has a thread a priority of its own.
if (process.platform === 'linux') setPriority(Math.min(19, getPriority() + 5));

const filename = join(__dirname, 'thread.cjs');
const source = `(function (module, require) {${readFileSync(filename, 'utf8')}\n})`;
const bundle = { exports: {} as { runAgent: typeof runAgent } };
const { script, reach } = compileShared(source, { filename }, workerData);
script.runInThisContext()(bundle, require);

export default async function run(task: AgentTask): Promise<void> {
  // Code that is compiled by hand cannot use import(), so it borrows this module's.
  const life = bundle.exports.runAgent(task, (url) => import(url));
  // After its first request has gone out.
  setImmediate(reach, 'agent-started');
  await life;
  setImmediate(reach, 'agent-ended');
}
