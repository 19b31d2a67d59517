import type { WorkloadFields } from './spec.ts';

const STREAM = { limits: { maxConcurrent: 32 }, load: 0.8 };

const MIXED: WorkloadFields = {
  ...STREAM,
  runs: 400,
  roots: { review: 1, single: 19 },
  agents: { review: { fanOut: 100, children: 'reviewer' }, reviewer: {}, single: { priority: 1 } },
};

/** Synthetic: turns and tokens are fitted to real subagents, but no public trace has such trees. */
export const SHAPES: ReadonlyMap<string, WorkloadFields> = new Map<string, WorkloadFields>([
  ['fan-out', { ...STREAM, runs: 40, agents: { review: { fanOut: 50, children: 'reviewer' }, reviewer: {} } }],
  ['deep', { ...STREAM, runs: 50, treeDepth: 3, agents: { planner: { fanOut: 3, children: 'planner' } } }],
  [
    'skewed',
    {
      ...STREAM,
      runs: 200,
      agents: {
        lead: { fanOut: { lognormal: [3, 1.5] }, children: { quick: 9, thorough: 1 } },
        quick: { turns: { lognormal: [5, 0.4] } },
        thorough: { turns: { lognormal: [40, 0.6] } },
      },
    },
  ],
  ['mixed', MIXED],
  ['throttled', { ...MIXED, provider: { capacity: 8 } }],
]);
