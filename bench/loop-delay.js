// The delay of the host's event loop during `paced`.
import { fileURLToPath } from 'node:url';
import { startModelServer } from '../test/support/model-server.js';
import { timeProcess } from './measure.js';
import { createScript, inProject, troupe, WORKLOADS } from './workloads.js';

const { paced } = WORKLOADS;
const preload = fileURLToPath(new URL('report-delay.cjs', import.meta.url));

await inProject(async (folder) => {
  for (let run = 0; run < 3; run++) {
    const { work, respond } = createScript(paced);
    const server = await startModelServer(respond, { keepRequests: false });
    const args = ['--require', preload, ...troupe('--max-concurrent', String(paced.concurrency))];
    const { errors } = await timeProcess(process.execPath, args, server, folder);
    console.log(`${work.finished} agents finished; ${errors.trim().split('\n').at(-1)}`);
  }
});
