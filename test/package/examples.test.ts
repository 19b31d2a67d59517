import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { hasBrowser, openPage } from '../support/browser.ts';
import { folderWith } from '../support/scenario.ts';

function start(name) {
  const cwd = folderWith({ 'src/db.js': 'eval(query); // <b>\n', 'src/ui.js': '' });
  const path = fileURLToPath(new URL(`../../examples/${name}`, import.meta.url));
  return execa(process.execPath, [path], {
    cwd,
    env: { PATH: process.env.PATH, HOME: cwd },
    extendEnv: false,
    reject: false,
  });
}

test('the typed fan-out', async () => {
  expect((await start('typed-fan-out.js')).stdout).toBe('src/db.js completed storage team\nsrc/ui.js completed nobody');
});

test('the nested delegation experiment', async () => {
  const { stdout } = await start('nested-delegation.js');
  expect(stdout.match(/\d+ agents/g)).toEqual(['1 agents', '4 agents', '13 agents', '40 agents']);
});

test.skipIf(!hasBrowser)('the HTTP server streams a run to a browser (skipped when there is no Chromium)', async () => {
  const server = start('http-server.js');
  onTestFinished(() => void server.kill());
  const page = await openPage(String(await once(server.stdout, 'data')).trim());
  await page.getByText('src/db.js:1: runs a string as code').waitFor();
  expect(await page.textContent('#tree')).toBe('main completed\n  Explore completed\n  Explore completed');
});
