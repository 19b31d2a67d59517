import * as z from 'zod/mini';
import type { $ZodType } from 'zod/v4/core';
import type { CustomTool } from '../actors/custom-tool.ts';
import { IN_ENGLISH } from '../actors/tool.ts';
import { isJsonObject, type JsonObject } from '../machines/conversation.ts';
import { PERMISSION_MODES, type PermissionMode } from '../machines/permissions.ts';
import type { PolicySource } from '../machines/policies/policy.ts';
import type { Approval, Question } from '../machines/protocol.ts';
import { didYouMean } from '../machines/text.ts';
import { type AgentFields, SOURCES, type Source } from './definitions/definition.ts';
import type { ItemResult } from './engine/results.ts';
import { TroupeError } from './errors.ts';
import type { ModelSetting } from './gateway/catalogue.ts';
import { LONGEST_TIMER_MS } from './gateway/clock.ts';
import type { Environment } from './gateway/connections.ts';
import type { HostProvider } from './gateway/host-model.ts';
import { type Provider, WIRE_NAMES } from './gateway/providers.ts';
import type { Item } from './journal/plan.ts';
import { isTooDeep, MAX_JSON_DEPTH } from './json.ts';
import type { WebSearchSetting } from './services/web-search.ts';
import { withoutUndefined } from './without-undefined.ts';

/** What can differ from run to run. Given to the engine, these are the defaults of its runs. */
export interface RunSettings {
  /** `PROVIDER/ID`, or `sim`. It is never guessed. */
  model?: string;
  /** The root agent's definition. */
  agent?: string;
  /** The root is at depth 0. @default 2 */
  maxDepth?: number;
  /** Subagents that models may start. @default 500 */
  maxAgents?: number;
  /** The root's turns. @default 100 */
  maxTurns?: number;
  /** Input, cached and output tokens of all agents together. */
  maxTokens?: number;
  /** In US dollars, for all agents together. Every model of the run then needs a known price. */
  maxCost?: number;
  timeoutMs?: number;
  /** For the scheduling policy. Under `priority`, the highest goes first. @default 0 */
  priority?: number;
  /** The most tokens that one reply may hold. The default depends on the wire format. */
  maxOutputTokens?: number;
  /** In tokens. Contexts are compacted to fit it, or their model's own window if that is known and smaller. */
  contextWindow?: number;
  /** @default 'default' */
  permissionMode?: PermissionMode;
  /** Rules such as `Bash(git diff:*)`, for calls that need no approval. */
  allowedTools?: string[];
  /** Rules for calls that no agent may make. */
  disallowedTools?: string[];
  /** More rules, as Claude Code's settings have them. The order is deny, ask, allow. */
  permissions?: { allow?: string[]; ask?: string[]; deny?: string[] };
  appendSystemPrompt?: string;
  /** A JSON Schema for the root's answer; or its text, or the path of its file. */
  jsonSchema?: JsonObject | string;
}

/** The options that a settings file can hold. */
export interface Settings extends RunSettings {
  /** Agents at work at once, over all runs. @default 16 */
  maxConcurrent?: number;
  /** Past this many live agents, actors share threads. @default 64 */
  maxThreads?: number;
  /** A model stream that makes no progress for this long is retried. @default 300_000 */
  idleTimeoutMs?: number;
  /** A thread that does not answer for this long is killed. @default 10_000 */
  threadTimeoutMs?: number;
  /** A thread whose heap outgrows this is killed. @default 1024 */
  threadHeapMb?: number;
  /** Orders the agents that wait: a built-in's name, a module's path, or a policy. @default 'shortest-remaining' */
  policy?: string | PolicySource;
  /** For the command only. @default 'text' */
  outputFormat?: 'text' | 'json' | 'stream-json';
  /** By the name that starts their models' names. A program may also give one that runs in its own process. */
  providers?: Record<string, Provider | HostProvider>;
  /** Prices and windows by `PROVIDER/ID`, over the catalogue's. */
  models?: Record<string, ModelSetting>;
  /** Models for aliases such as `haiku`, or for the tiers `fast`, `balanced` and `strong`. */
  modelAliases?: Record<string, string>;
  /** By event, as in an agent's definition. These fire for every agent. */
  hooks?: JsonObject;
  /** By name. Every agent whose tool list allows it gets their tools. */
  mcpServers?: Record<string, JsonObject>;
  /** False sandboxes no command, and keeps read-only shells to known ones. @default true */
  sandbox?: boolean;
  /** Without it, there is no WebSearch tool. */
  webSearch?: WebSearchSetting;
  /** Hosts, with or without a port, that WebFetch may reach although their addresses are private. */
  allowPrivateHosts?: string[];
  /** More folders of agent files. */
  agentDirs?: string[];
  /** Sources of agents, weakest first. They swap places among themselves; `managed` always wins. */
  sourceOrder?: Source[];
}

/** What decides which agents there are. */
export interface WorkspaceOptions extends Settings {
  /** The project folder. @default process.cwd() */
  cwd?: string;
  /** Where keys, base URLs and proxies come from. Commands get it too, less the keys. @default process.env */
  env?: Environment;
  /** Reads the user's and the project's settings, agents, skills and AGENTS.md, as the command does. @default false */
  discover?: boolean;
  /** Trusts the project, whether or not `troupe trust` has. A recorded run has a list, of just what it trusted. @default false */
  trust?: boolean | string[];
  /** Definitions by name. */
  agents?: Record<string, AgentFields>;
  agentFiles?: string[];
  /** Files in the form of `.mcp.json`. */
  mcpConfig?: string[];
  /** Each may hold `agents` and `skills` folders. */
  pluginDirs?: string[];
  /** @default '/etc/troupe/agents', with `discover` */
  managedDir?: string;
}

export interface EngineOptions extends WorkspaceOptions {
  /** Where runs are journalled, so that they can be resumed. Without it, nothing is written to disk. */
  journalDir?: string;
  /** A tool runs on the host's thread. The URL of a module whose default export is a tool runs in the agent's. */
  tools?: (CustomTool | URL)[];
  /**
   * Asked about each call that needs approval. `true` or `'once'` allows it, and `'run'` also all that `request.rule`
   * covers for the rest of the run. Without it, such calls are denied. The signal aborts when no answer is needed any more.
   */
  approve?: (request: ApprovalRequest, context: { signal: AbortSignal }) => ApprovalAnswer | Promise<ApprovalAnswer>;
  /** Puts an agent's question to a person, who may give no answer. Without it, there is no AskUserQuestion tool. */
  ask?: (
    request: QuestionRequest,
    context: { signal: AbortSignal },
  ) => string | undefined | Promise<string | undefined>;
}

export interface RunOptions<Output = unknown> extends RunSettings {
  /** A zod schema for the root's answer, which becomes the result's `output`. */
  schema?: $ZodType<Output>;
  /** Aborting it cancels the run. */
  signal?: AbortSignal;
}

export interface MapOptions<Output = unknown> extends RunOptions<Output> {
  /** Called as each item ends. The items that it returns go before all that wait, and join the result's `items`. */
  followUp?(ended: ItemResult<Output>): Item[];
}

export type ApprovalAnswer = boolean | 'once' | 'run';

/** The agent that wants something of a person. */
export interface Asker {
  runId: string;
  /** It spells out the ancestry: `1.2.1` is a child of `1.2`. */
  agentId: string;
  agentType: string;
  /** The types of the agents from the root down to this one. */
  ancestry: string[];
}

export interface QuestionRequest extends Asker, Question {}

export interface ApprovalRequest extends Asker, Omit<Approval, 'isRoutine'> {
  /** The folder that the call's relative paths start from. */
  cwd: string;
}

export const DEFAULTS = {
  maxConcurrent: 16,
  maxThreads: 64,
  maxDepth: 2,
  maxAgents: 500,
  maxTurns: 100,
  subagentTimeoutMs: 30 * 60_000,
  idleTimeoutMs: 300_000,
  threadTimeoutMs: 10_000,
  threadHeapMb: 1024,
  permissionMode: 'default',
} as const;

/** More than any model's window holds. */
export const MAX_TASK_CHARACTERS = 32_000_000;

function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): z.ZodMiniOptional<z.ZodMiniNumber> {
  const error = `must be a whole number from ${least}${most < Number.MAX_SAFE_INTEGER ? ` to ${most}` : ' up'}`;
  const fits = (value: number): boolean => Number.isInteger(value) && value >= least && value <= most;
  return z.optional(z.number({ error }).check(z.refine(fits, { error })));
}

const DOLLARS = 'must be an amount of US dollars above 0, such as 2.50';
const text = z.optional(
  z
    .string({ error: 'must be text' })
    .check(z.maxLength(MAX_TASK_CHARACTERS, { error: `must have at most ${MAX_TASK_CHARACTERS} characters` })),
);
const shallow = z.refine((value) => !isTooDeep(value), {
  error: `must be nested at most ${MAX_JSON_DEPTH} levels deep`,
});
const names = z.optional(z.array(z.string(), { error: 'must be a list of rules' }));
const paths = z.optional(z.array(z.string(), { error: 'must be a list of paths' }));
const isFunction = (value: unknown): boolean => typeof value === 'function';
const callback = z.optional(z.custom(isFunction, { error: 'must be a function' }));

const isZod = (value: unknown): boolean => isJsonObject(value) && '_zod' in value;

const runSettings = {
  model: text,
  agent: text,
  maxDepth: wholeNumber(0, 1000),
  maxAgents: wholeNumber(0),
  maxTurns: wholeNumber(1),
  maxTokens: wholeNumber(1),
  maxCost: z.optional(z.number({ error: DOLLARS }).check(z.positive({ error: DOLLARS }))),
  maxOutputTokens: wholeNumber(1),
  timeoutMs: wholeNumber(1),
  priority: z.optional(z.number({ error: 'must be a number' })),
  contextWindow: wholeNumber(1),
  permissionMode: z.optional(z.enum(PERMISSION_MODES, { error: `must be one of ${PERMISSION_MODES.join(', ')}` })),
  allowedTools: names,
  disallowedTools: names,
  permissions: z.optional(z.strictObject({ allow: names, ask: names, deny: names })),
  appendSystemPrompt: text,
  jsonSchema: z.optional(
    z.custom((value) => typeof value === 'string' || (isJsonObject(value) && !isZod(value)), {
      error: 'must be a JSON Schema or the path of one; a zod schema goes in the run option "schema"',
    }),
  ),
} satisfies Record<keyof RunSettings, z.ZodMiniType>;

const provider = z.strictObject({
  wire: z._default(z.enum(WIRE_NAMES), 'chat'),
  baseUrl: text,
  baseUrlVariable: text,
  keyVariable: text,
  keyIsOptional: z.optional(z.boolean()),
  blankReasoning: text,
  tiers: z.optional(z.strictObject({ fast: text, balanced: text, strong: text })),
});

/** Not a union, whose error would not say what is wrong with an entry. */
const anyProvider = z.transform((given, context) => {
  if (isJsonObject(given) && isFunction(given.reply)) return given;
  const { data, error } = z.safeParse(provider, given, IN_ENGLISH);
  for (const { path, message } of error?.issues ?? [])
    context.issues.push({ code: 'custom', input: given, path, message });
  return data;
});

const rate = z.optional(z.number().check(z.nonnegative()));
const modelSetting = z
  .strictObject({
    input: rate,
    output: rate,
    cacheRead: rate,
    cacheWrite: rate,
    contextWindow: wholeNumber(1),
    maxOutputTokens: wholeNumber(1),
  })
  .check(
    z.refine(
      ({ input, output, cacheRead, cacheWrite }) =>
        (input ?? output ?? cacheRead ?? cacheWrite) === undefined || (input !== undefined && output !== undefined),
      {
        error: 'must give both input and output, in US dollars for a million tokens',
      },
    ),
  );

const settings = {
  ...runSettings,
  maxConcurrent: wholeNumber(1),
  maxThreads: wholeNumber(1),
  idleTimeoutMs: wholeNumber(1, LONGEST_TIMER_MS),
  threadTimeoutMs: wholeNumber(100, LONGEST_TIMER_MS),
  threadHeapMb: wholeNumber(32),
  policy: z.optional(
    z.custom((value) => typeof value === 'string' || isFunction(value) || isJsonObject(value), {
      error: "must be a policy, a built-in one's name, or a module's path",
    }),
  ),
  outputFormat: z.optional(
    z.enum(['text', 'json', 'stream-json'], { error: 'must be one of text, json, stream-json' }),
  ),
  providers: z.optional(z.record(z.string(), anyProvider)),
  models: z.optional(z.record(z.string(), modelSetting)),
  modelAliases: z.optional(z.record(z.string(), z.string(), { error: 'must map aliases to models' })),
  hooks: z.optional(
    z.record(z.string(), z.unknown(), { error: 'must map events to lists of matchers' }).check(shallow),
  ),
  mcpServers: z.optional(
    z.record(z.string(), z.record(z.string(), z.unknown()), { error: 'must hold servers by name' }).check(shallow),
  ),
  sandbox: z.optional(z.boolean()),
  webSearch: z.optional(z.strictObject({ service: z.enum(['searxng', 'brave', 'tavily']), url: text })),
  allowPrivateHosts: z.optional(
    z.array(z.string().check(z.regex(/^[^/]+$/, { error: 'must be a host, as in localhost:3000' }))),
  ),
  agentDirs: paths,
  sourceOrder: z.optional(z.array(z.enum(SOURCES, { error: `must be one of ${SOURCES.join(', ')}` }))),
} satisfies Record<keyof Settings, z.ZodMiniType>;

const workspaceOptions = {
  ...settings,
  cwd: text,
  env: z.optional(z.custom((value) => typeof value === 'object' && value !== null, { error: 'must be an object' })),
  discover: z.optional(z.boolean()),
  trust: z.optional(z.union([z.boolean(), z.array(z.string())], { error: 'must be true or false' })),
  agents: z.optional(
    z.record(z.string(), z.unknown(), { error: 'must be an object of definitions by name' }).check(shallow),
  ),
  agentFiles: paths,
  mcpConfig: paths,
  pluginDirs: paths,
  managedDir: text,
} satisfies Record<keyof WorkspaceOptions, z.ZodMiniType>;

const engineOptions = {
  ...workspaceOptions,
  journalDir: text,
  tools: z.optional(z.array(z.unknown(), { error: 'must be a list of tools' })),
  approve: callback,
  ask: callback,
} satisfies Record<keyof EngineOptions, z.ZodMiniType>;

const runOptions = {
  ...runSettings,
  schema: z.optional(z.custom(isZod, { error: 'must be a zod 4 schema' })),
  signal: z.optional(z.instanceof(AbortSignal, { error: 'must be an AbortSignal' })),
} satisfies Record<keyof RunOptions, z.ZodMiniType>;

export const parseSettings = optionParser<Settings>(settings);
export const parseWorkspaceOptions = optionParser<WorkspaceOptions>(workspaceOptions);
export const parseEngineOptions = optionParser<EngineOptions>(engineOptions);
export const parseRunOptions = optionParser<RunOptions>(runOptions);

export function isPolicyFile(policy: unknown): policy is string {
  return typeof policy === 'string' && /[/\\]|\.[cm]?[jt]s$/.test(policy);
}

/** Leaves out the options that are no settings, the environment and its keys among them. */
export function settingsIn(options: Settings): Settings {
  return Object.fromEntries(Object.entries(options).filter(([name]) => name in settings));
}

export function runSettingsIn(options: Settings): RunSettings {
  return Object.fromEntries(Object.entries(options).filter(([name]) => name in runSettings));
}

/** The parser drops options that are undefined, so that its result can be spread over defaults. */
function optionParser<Options>(shape: Record<string, z.ZodMiniType>): (given: unknown) => Options {
  const schema = z.strictObject(shape, { error: 'must be an object' });
  return (given) => {
    const { data, error } = z.safeParse(schema, given, IN_ENGLISH);
    const issue = error?.issues[0];
    if (!issue) return withoutUndefined(data ?? {}) as Options;
    if (issue.code === 'unrecognized_keys' && issue.path.length === 0) {
      const [key = ''] = issue.keys;
      throw new TroupeError('INVALID_OPTION', `Unknown option "${key}".${didYouMean(key, Object.keys(shape))}`);
    }
    const option = issue.path.join('.') || 'The options';
    const joint = issue.message.startsWith('must') ? '' : ':';
    throw new TroupeError('INVALID_OPTION', `${option}${joint} ${issue.message}.`, option);
  };
}
