import { defineConfig } from 'vitest/config';

// Tests start real threads and processes, so the limit is there to catch a hang, not to time them.
export default defineConfig({ test: { include: ['test/**/*.test.ts'], testTimeout: 60_000, maxWorkers: '100%' } });
