import { execaSync } from 'execa';
import { chromium } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { folderWith } from './scenario.ts';

const { stdout: executablePath } = execaSync('sh', ['-c', 'command -v chromium || command -v google-chrome'], {
  reject: false,
});

export const hasBrowser = Boolean(executablePath);

/** In headless Chromium. The test fails at any error, and at any request to somewhere else. */
export async function openPage(url) {
  const args = ['--disable-background-networking', '--disable-component-update'];
  const browser = await chromium.launch({ executablePath, args, env: { PATH: process.env.PATH, HOME: folderWith() } });
  const [page, trouble] = [await browser.newPage(), []];
  onTestFinished(async () => {
    await browser.close();
    expect(trouble).toEqual([]);
  });
  page.on('pageerror', (error) => trouble.push(error));
  page.on('console', (message) => trouble.push(message.text()));
  await page.route('**', (route) =>
    route.request().url().startsWith(url) ? route.continue() : trouble.push(route.request().url()),
  );
  await page.goto(url);
  return page;
}
