import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { criticalPathOf } from '../../src/simulation/critical-path.ts';
import { hasBrowser, openPage } from '../support/browser.ts';
import { troupe } from '../support/command.ts';
import { desk } from '../support/recorded.ts';
import { folderWith, meeting, script } from '../support/scenario.ts';

const MARKUP = '</script><!--<img src=x onerror="document.title=1"><b id=bold>&amp;';

test('the critical path goes through the children that ended each wait', () => {
  const span = (kind, from, to) => ({ kind, from, to });
  const track = (id, ...spans) => ({
    id,
    parentId: id === '1' ? null : '1',
    from: spans[0].from,
    to: spans.at(-1).to,
    spans,
  });
  const tracks = [
    track('1', span('model', 0, 1), span('children', 1, 9), span('model', 9, 10)),
    track('1.1', span('model', 1, 4)),
    track('1.2', span('model', 1, 6)),
    track('1.3', span('queued', 4, 5), span('tools', 5, 9)),
  ];
  expect([...criticalPathOf(tracks)].map(({ from, to }) => `${from}-${to}`)).toEqual([
    '9-10',
    '5-9',
    '4-5',
    '1-4',
    '0-1',
  ]);
});

describe.skipIf(!hasBrowser)('in a browser (skipped when there is no Chromium)', () => {
  const open = (path) => openPage(pathToFileURL(path).href);

  test("a simulation's page has its table, curves, latency chart and a timeline for each policy", async () => {
    const cwd = folderWith({
      'p.mjs': `export default { name: ${JSON.stringify(MARKUP)}, rankAgent: (agent) => -agent.order };`,
    });
    const args = ['--workload', 'deep', '--sweep', 'runs=6', '--policy', 'fifo,./p.mjs', '--html', 'page.html'];
    expect((await troupe(['simulate', ...args], { cwd })).stdout).toContain('MAKESPAN');
    const page = await open(join(cwd, 'page.html'));
    expect(await page.locator('h2').allTextContents()).toEqual([
      'Completion curves',
      'Latency against load',
      'Timeline',
    ]);
    expect(await page.locator('tbody td:nth-child(2)').allTextContents()).toEqual(['fifo', MARKUP]);
    expect(await page.locator('[aria-label=line] path').count()).toBe(4);
    expect(await page.locator('[aria-label=area] path').count()).toBe(2);
    expect(await page.locator('.labels text').count()).toBe(40);
    const before = await page.locator('.lanes').innerHTML();
    await page.selectOption('select', { index: 1 });
    expect(await page.locator('.lanes').innerHTML()).not.toBe(before);
    expect(await page.locator('img, #bold').count()).toBe(0);
  });

  test("a run's page marks the critical path, and shows what models wrote as text", async () => {
    const { met, arrive } = meeting();
    const calls = ['quick', 'slow'].map((prompt) => ['Agent', { prompt, description: `${prompt}${MARKUP}` }]);
    const replies = {
      root: [calls],
      quick: [() => arrive().then(() => 'done')],
      slow: [() => met.then(() => ({ text: MARKUP, delayMs: 1000 }))],
    };
    const { start, command, cwd } = await desk(script(replies));
    await start();
    await command('show', 'last', '--html', 'run.html');
    const page = await open(join(cwd, 'run.html'));
    const lanesOnPath = await page.$$eval('.critical rect', (bars) =>
      bars.map((bar) => Math.floor(bar.y.baseVal.value / 16)),
    );
    expect([...new Set(lanesOnPath)]).toEqual([0, 2]);
    await page.locator('.labels text').nth(2).click();
    expect(await page.locator('#transcript pre').allTextContents()).toEqual(['slow', MARKUP, 'It completed']);
    expect(await page.locator('img, #bold').count()).toBe(0);
    expect(await page.title()).toMatch(/^Run \w+: completed$/);
  });
});
