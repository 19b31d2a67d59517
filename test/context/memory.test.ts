import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { bash, fan, folderWith, serverFor } from '../support/scenario.ts';

const HOST = fileURLToPath(new URL('../fixtures/deaf-host.js', import.meta.url));

test('outputs that together are many times the heap pass through, under a subscriber that never reads', async () => {
  const { env } = await serverFor(({ task, turn }) =>
    turn > 0 ? 'done' : { calls: task === 'root' ? fan(16) : [bash(`yes '${task} says 队列' | head -c 20000000`)] },
  );
  const cwd = folderWith();
  const options = { task: 'root', model: 'anthropic/m', allowedTools: ['Bash'], threadHeapMb: 32, journalDir: cwd };
  const { stdout } = await execa(process.execPath, ['--max-old-space-size=96', HOST, JSON.stringify(options)], {
    cwd,
    extendEnv: false,
    env: { PATH: process.env.PATH, HOME: cwd, ...env },
  });
  expect(stdout).toBe('17');
});
