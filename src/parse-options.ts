import * as z from 'zod/mini';
import { IN_ENGLISH } from '../actors/tool.ts';
import { isJsonObject } from '../machines/conversation.ts';
import { PERMISSION_MODES } from '../machines/permissions.ts';
import { didYouMean } from '../machines/text.ts';
import { SOURCES } from './definitions/definition.ts';
import { TroupeError } from './errors.ts';
import { LONGEST_TIMER_MS } from './gateway/clock.ts';
import { WIRE_NAMES } from './gateway/providers.ts';
import { isTooDeep, MAX_JSON_DEPTH } from './json.ts';
import {
  type EngineOptions,
  MAX_TASK_CHARACTERS,
  type RunOptions,
  type RunSettings,
  type Settings,
  type WorkspaceOptions,
} from './options.ts';
import { withoutUndefined } from './without-undefined.ts';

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
