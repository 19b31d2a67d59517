import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { startModelServer } from '../test/support/model-server.js';
import { createScript, expectedWork } from './workloads.js';

const REPORT_USAGE = fileURLToPath(new URL('report-usage.cjs', import.meta.url));
const TIMEOUT_MS = 180_000;

/** Times one whole process against a fresh server. */
export async function measure(node, args, workload, folder) {
  const { work, respond } = createScript(workload);
  const startedAt = performance.now();
  const isOverCapacity = () => server.open > (workload.capacityAt?.(performance.now() - startedAt) ?? Infinity);
  const server = await startModelServer(
    (request) => (isOverCapacity() ? { status: 429, headers: { 'retry-after': '1' } } : respond(request)),
    { keepRequests: false },
  );
  const { exitCode, errors, ...figures } = await timeProcess(node, args, server, folder);
  const expected = expectedWork(workload);
  const counts = exitCode === 0 && work.finished === expected.finished && work.reads === expected.reads;
  const fault = `${work.finished} of ${expected.finished} agents finished`;
  return { ...figures, ...(!counts && { fault, errors: server.violations[0] ?? errors }) };
}

/** Closes the server afterwards. */
export async function timeProcess(node, args, server, folder) {
  const startedAt = performance.now();
  const child = spawn(node, ['--require', REPORT_USAGE, ...args], {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: folder, ...server.env },
    stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
    timeout: TIMEOUT_MS,
  });
  const [errors, usage] = await Promise.all([text(child.stderr), text(child.stdio[3]), once(child, 'exit')]);
  const wallS = (performance.now() - startedAt) / 1000;
  server.close();
  return { wallS, ...JSON.parse(usage || '{}'), exitCode: child.exitCode, errors };
}
