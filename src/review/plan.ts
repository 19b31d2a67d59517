import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import {
  type AgentStore,
  type EngineOptions,
  estimateTokens,
  openAgents,
  type Settings,
  TroupeError,
} from '../index.ts';
import { AnswerCache } from './cache.ts';
import { BUILT_IN_REVIEWERS, type Member, memberOf, REFUTER, reviewersOf } from './cast.ts';
import { isWithin, realPathOf } from './paths.ts';
import { refusal } from './repository.ts';
import { findScope, type Scope, type ScopeOptions } from './scope.ts';
import { charactersOf, type Shard, shardsOf } from './shards.ts';

export interface ReviewOptions extends Omit<ScopeOptions, 'mayRead'>, EngineOptions {
  /** Agents by name. Each reads every shard. By default, the four built-in ones. */
  reviewers?: string[];
  /** Whether a second agent tries to refute each finding. @default true */
  refute?: boolean;
  /** The most code in one shard. @default 12_000, or a quarter of `contextWindow` if that is less */
  shardTokens?: number;
  /** Where answers are kept for later reviews. Without it, none are. */
  cacheDir?: string;
  /** Asks everything anew. The new answers are kept. @default false */
  fresh?: boolean;
  /** Files that will hold the report, and so are not to be reviewed. */
  reportFiles?: string[];
}

/** All that can be known of a review without a model. */
export interface ReviewPlan {
  /** For the engine that carries it out, which works at the root of the repository. */
  engineOptions: EngineOptions;
  settings: Readonly<Settings>;
  scope: Scope;
  shards: Shard[];
  reviewers: Member[];
  refuter: Member | undefined;
  cache: AnswerCache | undefined;
  fresh: boolean;
  warnings: string[];
}

const SHARD_TOKENS = 12_000;
const LEAST_SHARD_TOKENS = 200;
const CHARACTERS_PER_TOKEN = 1e6 / estimateTokens(1e6);
/** The tasks are journalled in one piece, which must fit in a string. */
const MAX_TASK_CHARACTERS = 200_000_000;
/** As many as one map may be given. */
const MAX_TASKS = 100_000;

/** Finds the files and cuts them into shards. It needs no key and writes nothing. Misuse rejects with a `TroupeError`. */
export async function planReview(options: ReviewOptions = {}): Promise<ReviewPlan> {
  const {
    paths,
    base,
    exclude,
    reviewers: names,
    refute = true,
    shardTokens,
    cacheDir,
    fresh = false,
    reportFiles = [],
    ...given
  } = options;
  if (shardTokens !== undefined && !(Number.isInteger(shardTokens) && shardTokens >= LEAST_SHARD_TOKENS))
    throw new TroupeError(
      'INVALID_OPTION',
      `The tokens of a shard must be a whole number from ${LEAST_SHARD_TOKENS} up.`,
    );
  const cwd = realPathOf(resolve(given.cwd ?? '.'));
  if (!existsSync(cwd)) throw new TroupeError('INVALID_OPTION', `cwd must be a folder, and ${cwd} is not one.`, 'cwd');
  const outputs = [cacheDir, given.journalDir, ...reportFiles].flatMap((path) =>
    path ? realPathOf(resolve(cwd, path)) : [],
  );
  const env = given.env ?? process.env;
  const mayRead = await agentsOf(given).readingRule();
  const scope = await findScope({ paths, base, exclude, mayRead }, { cwd, env, outputs });

  const engineOptions = atRoot(given, cwd, scope.root);
  const agents = agentsOf(engineOptions);
  const { settings } = agents;
  const reviewers = reviewersOf(agents, names ?? (given.agent ? [given.agent] : BUILT_IN_REVIEWERS), env);
  const shards = shardsOf(scope.files, (shardTokens ?? usualShardTokens(settings)) * CHARACTERS_PER_TOKEN);
  checkSize(shards, reviewers.length);

  const folder = cacheDir && resolve(cwd, cacheDir);
  const reports = scope.leftOut.flatMap(({ path, reason }) => (reason === 'report' ? join(scope.root, path) : []));
  const isTainted = folder && isBroughtBy(scope, folder);
  return {
    engineOptions,
    settings,
    scope,
    shards,
    reviewers,
    refuter: refute ? memberOf(agents, REFUTER, env) : undefined,
    cache: folder && !isTainted ? new AnswerCache(folder, scope.root, [...outputs, ...reports]) : undefined,
    fresh,
    warnings: isTainted ? [`No answers are kept or reused, because ${folder} comes with the code under review.`] : [],
  };
}

function checkSize(shards: Shard[], reviewers: number): void {
  if (charactersOf(shards.flat()) * reviewers > MAX_TASK_CHARACTERS)
    throw refusal('The reviewers would get over 200 MB of code between them. Name fewer paths or reviewers.');
  if (shards.length * reviewers > MAX_TASKS)
    throw refusal('That would take over 100,000 agents. Raise --shard-tokens, or name fewer paths or reviewers.');
}

/** Paths in the options keep their meaning. */
function atRoot(options: EngineOptions, cwd: string, root: string): EngineOptions {
  const lists = (['agentFiles', 'pluginDirs', 'mcpConfig'] as const).flatMap((name) =>
    options[name] ? [[name, options[name].map((path) => resolve(cwd, path))]] : [],
  );
  return { ...options, ...Object.fromEntries(lists), cwd: root };
}

function usualShardTokens({ model = '', models, contextWindow = Infinity }: Settings): number {
  const window = Math.min(contextWindow, models?.[model]?.contextWindow ?? Infinity);
  return Math.max(Math.min(SHARD_TOKENS, window / 4), LEAST_SHARD_TOKENS);
}

/** A branch that could write the cache, or a link on the way to it, could declare itself clean. */
function isBroughtBy({ root, tracked, leftOut }: Scope, folder: string): boolean {
  const places = [folder, realPathOf(folder)].filter((place) => isWithin(place, root));
  // A plain folder tracks nothing, so there it is whatever the review came upon.
  const brought = tracked ?? leftOut.map(({ path }) => path);
  return places.some((place) =>
    brought.some((path) => isWithin(join(root, path), place) || isWithin(place, join(root, path))),
  );
}

function agentsOf({ journalDir: _, tools: __, approve: ___, ...workspace }: EngineOptions): AgentStore {
  return openAgents({ discover: false, ...workspace });
}
