import { sum } from 'd3-array';
import { CATALOGUE_DATE, costOf, estimateTokens, priceOf, type Tokens, totalTokens } from '../index.ts';
import type { Base } from './base.ts';
import { Docket } from './docket.ts';
import type { Part } from './listing.ts';
import type { ReviewPlan } from './plan.ts';
import { isOpen } from './question.ts';
import type { Scope } from './scope.ts';
import { charactersOf } from './shards.ts';

export interface Amount {
  tokens: number;
  /** Null when the price is unknown. */
  costUsd: number | null;
}

export interface ReviewEstimate extends Pick<Scope, 'root' | 'leftOut' | 'unreadable'> {
  simulated: boolean;
  model: string | null;
  base: Base | null;
  reviewers: string[];
  /** `reviewersLeft` have no answer from an earlier review. */
  shards: { files: Pick<Part, 'path' | 'lines'>[]; tokens: number; reviewersLeft: number }[];
  /** Each agent answers at once, and finds nothing. */
  least: Amount;
  /** Each agent looks things up twice, and each shard has one finding to check. */
  likely: Amount;
  maxCost: number | null;
  /** The date of the catalogue, or null when the price comes from settings. */
  pricesOf: string | null;
  warnings: string[];
}

/** Tool schemas, the answer's schema, and what the engine adds to a prompt. */
const OVERHEAD_CHARACTERS = 3000;
const CHECK_CHARACTERS = 5000;
const LOOK_UP_TOKENS = 2000;
const LEAST = { calls: 1, outputTokens: 10 };
const LIKELY = { calls: 3, outputTokens: 500 };

/** What a review would ask, and about what that would cost. It calls no model. */
export function estimateReview(plan: ReviewPlan): ReviewEstimate {
  const { scope, settings, refuter } = plan;
  const { model, models } = settings;
  const docket = new Docket(plan);
  const price = model === undefined ? undefined : priceOf(model, models);
  const known = docket.open.map(({ agent, task }) => ({ prompt: agent.promptCharacters, task: task.length }));
  const expected = docket.cases.flatMap(({ charges }) =>
    refuter && !charges ? { prompt: refuter.promptCharacters, task: CHECK_CHARACTERS } : [],
  );
  const amountOf = (calls: Tokens[]): Amount => ({
    tokens: sum(calls, totalTokens),
    costUsd: price ? sum(calls, (call) => costOf(call, price)) : null,
  });
  const withOwnModel = [...plan.reviewers, ...(refuter ? [refuter] : [])].filter(({ hasOwnModel }) => hasOwnModel);
  return {
    simulated: model === 'sim',
    model: model ?? null,
    root: scope.root,
    base: scope.base,
    reviewers: plan.reviewers.map(({ name }) => name),
    shards: docket.cases.map(({ shard, readings }) => ({
      files: shard.map(({ path, lines }) => ({ path, ...(lines && { lines }) })),
      tokens: estimateTokens(charactersOf(shard)),
      reviewersLeft: readings.filter(isOpen).length,
    })),
    leftOut: scope.leftOut,
    unreadable: scope.unreadable,
    least: amountOf(known.flatMap((agent) => callsOf(agent, LEAST))),
    likely: amountOf([...known, ...expected].flatMap((agent) => callsOf(agent, LIKELY))),
    maxCost: settings.maxCost ?? null,
    pricesOf: models?.[model ?? '']?.input === undefined ? CATALOGUE_DATE : null,
    warnings: [
      ...plan.warnings,
      ...withOwnModel.map(({ name }) => `${name} asks for a model of its own, and is priced here at the run's.`),
    ],
  };
}

/** Each call reads from the provider's cache what the one before it sent, and the first reads the shared prompt. */
function callsOf({ prompt, task }: { prompt: number; task: number }, { calls, outputTokens }: typeof LEAST): Tokens[] {
  const [shared, own] = [estimateTokens(prompt + OVERHEAD_CHARACTERS), estimateTokens(task)];
  return Array.from({ length: calls }, (_, call) => ({
    inputTokens: 0,
    cacheReadTokens: call === 0 ? shared : shared + own + (call - 1) * LOOK_UP_TOKENS,
    cacheWriteTokens: call === 0 ? own : LOOK_UP_TOKENS,
    outputTokens,
  }));
}
