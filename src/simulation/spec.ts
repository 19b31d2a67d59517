// A workload as a file describes it. What it leaves out is fitted to real subagents: see docs/simulation.md.
import * as z from 'zod/mini';
import { DEFAULTS } from '../options.ts';
import { distribution } from './distributions.ts';

const MAX_TREE_DEPTH = 100;

const from = (least: number): z.ZodMiniNumber => {
  const error = `must be a number from ${least} up`;
  return z.number({ error }).check(z.minimum(least, { error }));
};
const whole = (least: number): z.ZodMiniNumber => {
  const error = `must be a whole number from ${least} up`;
  return z.number({ error }).check(z.refine((value) => Number.isInteger(value) && value >= least, { error }));
};
const positive = z.number({ error: 'must be a number above 0' }).check(z.positive({ error: 'must be above 0' }));
const chance = from(0).check(z.maximum(0.9, { error: 'must be a share from 0 to 0.9' }));
const block = <Shape extends z.core.$ZodLooseShape>(
  shape: Shape,
): z.ZodMiniPrefault<z.ZodMiniObject<Shape, z.core.$strict>> =>
  z.prefault(z.strictObject(shape, { error: 'must hold fields' }), {} as never);
const or = z._default;

/** One type's name, or weights by name. */
const mix = z.pipe(
  z.union([z.string(), z.record(z.string(), positive)], {
    error: "must be an agent's name, or weights above 0 by name",
  }),
  z.transform((given) => (typeof given === 'string' ? { [given]: 1 } : given)),
);

const agent = z.strictObject(
  {
    turns: or(distribution, { lognormal: [10, 0.4] }),
    prefixTokens: or(whole(0), 8700),
    inputTokens: or(distribution, { lognormal: [10_800, 0.15] }),
    addedTokens: or(distribution, { lognormal: [2650, 1.29] }),
    outputTokens: or(distribution, { lognormal: [217, 0.39] }),
    answerTokens: or(distribution, { lognormal: [2900, 0.46] }),
    toolMs: or(distribution, { lognormal: [6400, 0.94] }),
    modelMs: z.optional(distribution),
    fanOut: or(distribution, 0),
    children: z.optional(mix),
    priority: or(z.number({ error: 'must be a number' }), 0),
  },
  { error: 'must hold fields; write {} for a typical agent' },
);

export const LIMITS = {
  maxConcurrent: or(whole(1), DEFAULTS.maxConcurrent),
  maxDepth: or(whole(0), Infinity),
  maxAgents: or(whole(0), Infinity),
  maxTurns: or(whole(1), Infinity),
  maxTokens: or(whole(1), Infinity),
  maxCost: or(positive, Infinity),
  timeoutMs: or(whole(1), Infinity),
};

export const PROVIDER = {
  capacity: or(whole(1), Infinity),
  requestsPerMinute: or(whole(1), Infinity),
  tokensPerMinute: or(whole(1), Infinity),
  retryAfterMs: or(from(0), 1000),
  firstTokenMs: or(from(0), 390),
  inputTokensPerSecond: or(from(0.01), 65_000),
  outputTokensPerSecond: or(from(0.01), 87),
  cacheMs: or(from(0), 300_000),
  price: block({
    input: or(from(0), 3),
    output: or(from(0), 15),
    cacheRead: or(from(0), 0.3),
    cacheWrite: or(from(0), 3.75),
  }),
};

export const SHAPE = { runs: whole(1), load: from(0.001), fanOut: whole(0) };

export const workloadSpec = z.strictObject(
  {
    limits: block(LIMITS),
    provider: block(PROVIDER),
    faults: block({ transient: or(chance, 0), fatal: or(chance, 0) }),
    runs: or(SHAPE.runs, 1),
    load: z.optional(SHAPE.load),
    arrivalGapMs: z.optional(distribution),
    roots: z.optional(mix),
    treeDepth: or(whole(0).check(z.maximum(MAX_TREE_DEPTH, { error: `must be at most ${MAX_TREE_DEPTH}` })), 4),
    agents: z.record(z.string(), agent, { error: 'must hold agent types by name' }),
  },
  { error: 'must hold fields, such as agents' },
);

/** As a user writes it. */
export type WorkloadFields = z.input<typeof workloadSpec>;
export type WorkloadSpec = z.output<typeof workloadSpec>;
export type AgentSpec = WorkloadSpec['agents'][string];

export const DEFAULT_SETTING: Pick<WorkloadSpec, 'limits' | 'provider'> = z.parse(
  z.object({ limits: block(LIMITS), provider: block(PROVIDER) }),
  {},
);
