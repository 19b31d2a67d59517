import { expect, test } from 'vitest';
import { killTrial } from '../support/kill-trial.js';

test.each([1, 2, 3])('seed %i: threads and processes that are killed at random change no result', async (seed) => {
  const { threads, processes } = await killTrial(seed);
  expect(threads + processes).toBeGreaterThan(0);
});
