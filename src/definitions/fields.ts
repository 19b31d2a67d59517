import { isJsonObject } from '../../machines/conversation.ts';
import { stricterMode } from '../../machines/permissions.ts';
import { messageOf, nearest } from '../../machines/text.ts';
import type { ToolFilter } from '../../machines/tool-filters.ts';
import { parseHooks, unknownEventsIn } from '../hooks/config.ts';
import { withoutUndefined } from '../without-undefined.ts';
import { type Diagnostic, type Entry, fold, type Origins, type Traits } from './definition.ts';
import type { Dialect, FieldReader } from './dialects/dialect.ts';
import { entriesOf } from './formats.ts';
import type { KeyKind } from './front-matter.ts';
import { allowList, denyList, type ListContext, onlyNames, splitList, verdictMap } from './tool-lists.ts';
import * as read from './values.ts';

/** What a list of entries says, and on which lines. */
export interface Reading {
  traits: Traits;
  origins: Origins;
  diagnostics: Diagnostic[];
}

const limitTo = (filter: ToolFilter): Traits => ({ filters: [filter] });
const NO_SHELL = limitTo([{ tool: 'Bash', verdict: 'deny' }]);

/** Keys whose value is prose. In all three tables, a row's other spellings follow its first. */
const TEXTS: Record<string, FieldReader> = {
  // Some editors write a line break as the two characters "\n".
  description: (value) => ({ description: read.readProse(value).replaceAll('\\n', '\n').trim() }),
  whenToUse: (value) => ({ whenToUse: read.readProse(value).trim() }),
  'prompt instructions developer_instructions systemPrompt': (value) => ({ prompt: read.readProse(value).trim() }),
  initialPrompt: (value) => ({ initialPrompt: read.readProse(value).trim() }),
};

/** Keys that can restrict an agent. They hold in every dialect, because whoever wrote one meant it. */
const LIMITS: Record<string, FieldReader> = {
  'tools allowedTools': readTools,
  'disallowedTools deniedTools excludeTools': (value, context) => limitTo(denyList(value, context)),
  'permission permissions': (value, context) => limitTo(verdictMap(value, context)),
  'subagents agents': (value, context) => limitTo(onlyNames('Agent', value, context)),
  'permissionMode approvalMode sandbox_mode': (value, { warn }) => ({ permissionMode: read.readMode(value, warn) }),
  sandbox: (value, { warn }) => ({ permissionMode: read.readMode(isJsonObject(value) ? value.mode : value, warn) }),
  readonly: (value, { warn }) => (read.readSwitch(value, true, warn) ? { permissionMode: 'plan' } : {}),
  commandExecutionPolicy(value, { warn }): Traits {
    if (/^(?:auto|eager|sandbox)$/i.test(String(value))) return {};
    if (!/^(?:off|false)$/i.test(String(value))) warn('This must be off, auto, eager or sandbox, and is taken as off.');
    return NO_SHELL;
  },
  // Elsewhere than in OpenCode, this is a list of things to do.
  steps: (value, { warn }) => (Number(value) > 0 ? { maxTurns: Math.ceil(read.readLimit(value, 1, warn)) } : {}),
  'maxTurns maxSteps': (value, { warn }) => ({ maxTurns: Math.ceil(read.readLimit(value, 1, warn)) }),
  maxTokens: (value, { warn }) => ({ maxTokens: Math.ceil(read.readLimit(value, 10_000, warn)) }),
  'timeoutMins maxTimeMinutes': (value, { warn }) => ({ timeoutMs: read.readLimit(value, 1, warn) * 60_000 }),
  'timeout timeoutMs': (value, { warn }) => ({ timeoutMs: read.readDuration(value, warn) }),
  contextWindow: (value, { warn }) => ({ contextWindow: read.readLimit(value, 200_000, warn) }),
};

const OTHERS: Record<string, FieldReader> = {
  name: (value) => ({ name: read.readProse(value).trim().split('\n')[0] }),
  'model model_preference': (value, { warn }) => read.readModel(value, warn),
  'effort reasoningEffort model_reasoning_effort variant': (value, { warn }) => ({
    effort: read.readEffort(value, warn),
  }),
  temperature: (value, { warn }) => ({ temperature: read.readTemperature(value, warn) }),
  color: (value) => ({ color: read.readColor(value) }),
  showOutput: (value, { warn }) => ({ showOutput: read.readSwitch(value, false, warn) }),
  enabled: (value, { warn }) => ({ enabled: read.readSwitch(value, false, warn) }),
  'disable disabled': (value, { warn }) => ({ enabled: !read.readSwitch(value, true, warn) }),
  'subagent infer': (value, { warn }) => ({ subagent: read.readSwitch(value, false, warn) }),
  'disable-model-invocation': (value, { warn }) => ({ subagent: !read.readSwitch(value, true, warn) }),
  'mainAgent user-invocable user-invokable': (value, { warn }) => ({ mainAgent: read.readSwitch(value, false, warn) }),
  mode: (value) => ({
    ...(/^(?:plan|read-?only)$/i.test(String(value)) && { permissionMode: 'plan' }),
    ...(value === 'primary' && { subagent: false }),
    ...(value === 'subagent' && { mainAgent: false }),
  }),
  override: (value, { warn }) => ({ replacesBuiltIn: read.readSwitch(value, false, warn) }),
  skills: (value, context) => ({ skills: splitList(value, context) }),
  memory: (value, { warn }) => ({ memory: read.readChoice(value, ['user', 'project', 'local'], warn) }),
  hooks(value, { warn }): Traits {
    if (!isJsonObject(value) && String(value)) warn('This must map events to lists of matchers, and has no effect.');
    try {
      parseHooks(value);
      for (const message of unknownEventsIn(value)) warn(message);
    } catch (error) {
      warn(`${messageOf(error)} The agent will not start.`);
    }
    return isJsonObject(value) && Object.keys(value).length > 0 ? { hooks: value } : {};
  },
  mcpServers: (value, { warn }) => ({ mcpServers: read.readServers(value, warn) }),
  isolation: (value, { warn }) => ({ isolation: read.readChoice(value, ['worktree'], warn) }),
  'background is_background': (value, { warn }) => ({ background: read.readSwitch(value, false, warn) }),
  allowSubagentCommunication: (value, { warn }) => ({
    allowSubagentCommunication: read.readSwitch(value, false, warn),
  }),
  kind: (value) => (String(value).toLowerCase() === 'remote' ? { remote: {} } : {}),
  agentCardUrl: (value) => ({ remote: { cardUrl: String(value) } }),
  agentCardJson: (value) => ({ remote: { card: value } }),
};

/** Their keys count as if they stood at the top. */
const GROUPS = ['runconfig', 'modelconfig', 'generatecontentconfig'];

const TABLE_KEYS = ['auth', 'hooks', 'mcpservers', 'permission', 'permissions'];

const readersOf = (table: Record<string, FieldReader>): Map<string, FieldReader> =>
  new Map(Object.entries(table).flatMap(([keys, reader]) => keys.split(' ').map((key) => [fold(key), reader])));
const READERS = { text: readersOf(TEXTS), limit: readersOf(LIMITS), other: readersOf(OTHERS) };
/** A typo in one of these would silently drop a restriction. */
const GUARDED_KEYS = [
  'tools',
  'allowedtools',
  'disallowedtools',
  'permissionmode',
  'approvalmode',
  'readonly',
  'sandboxmode',
  'maxturns',
];

export const kindOfKey: KeyKind = (key) => {
  const folded = meantKey(key);
  if (GUARDED_KEYS.includes(folded)) return 'guarded';
  if (READERS.text.has(folded)) return 'text';
  if ([...GROUPS, ...TABLE_KEYS].includes(folded)) return 'table';
  return READERS.limit.has(folded) || READERS.other.has(folded) ? 'other' : undefined;
};

export function isGuardedKey(key: string): boolean {
  return kindOfKey(key) === 'guarded';
}

/** Reads entries through the dialect's own readers and then the common ones. Unknown keys are ignored. */
export function readFields(entries: Entry[], path: string, dialect: Dialect, customTools: string[]): Reading {
  const reading: Reading = { traits: {}, origins: {}, diagnostics: [] };
  const flat = entries.flatMap(ungroup);
  for (const { key, value, line } of flat) {
    const warn = (message: string): void => {
      reading.diagnostics.push({ path, line, severity: 'warning', message: `${key}: ${message}` });
    };
    const meant = meantKey(key);
    if (meant !== fold(key)) warn(`Unknown key, which is taken to mean "${meant}".`);
    const reader =
      dialect.fields?.get(meant) ?? READERS.text.get(meant) ?? READERS.limit.get(meant) ?? READERS.other.get(meant);
    if (!reader || value === null || value === undefined) continue;
    const traits = reader(value, { dialect, customTools, warn });
    if (traits.tools && reading.traits.tools)
      warn('Tools are given twice, so the agent gets only those in both lists.');
    addTraits(reading, traits, `${path}:${line}`);
  }
  const auth = flat.find(({ key }) => key === 'auth')?.value;
  if (reading.traits.remote && isJsonObject(auth)) reading.traits.remote.auth = auth;
  return reading;
}

/** Where two keys limit one thing, both hold. Otherwise the later wins. */
export function addTraits(target: Pick<Reading, 'traits' | 'origins'>, added: Traits, origin: string): void {
  const { traits, origins } = target;
  const defined: Traits = withoutUndefined(added);
  const merged: Traits = { ...defined };
  if (defined.tools && traits.tools) Object.assign(merged, { tools: traits.tools, filters: [defined.tools] });
  if (merged.filters) merged.filters = [...(traits.filters ?? []), ...merged.filters];
  if (merged.permissionMode) merged.permissionMode = stricterMode(merged.permissionMode, traits.permissionMode);
  for (const limit of ['maxTurns', 'maxTokens', 'timeoutMs'] as const) {
    if (merged[limit]) merged[limit] = Math.min(merged[limit], traits[limit] ?? Infinity);
  }
  if (merged.remote) merged.remote = { ...traits.remote, ...merged.remote };
  if (merged.mcpServers) merged.mcpServers = { ...traits.mcpServers, ...merged.mcpServers };
  for (const trait of Object.keys(merged) as (keyof Traits)[]) {
    if (merged[trait] === traits[trait]) continue;
    origins[trait] = trait === 'filters' && origins.filters ? `${origins.filters}, ${origin}` : origin;
  }
  Object.assign(traits, merged);
}

function readTools(value: unknown, context: ListContext): Traits {
  if (!isJsonObject(value)) {
    const isEmpty = [value].flat().every((item) => item === '');
    return isEmpty && context.dialect.emptyToolsMeansAll ? {} : { tools: allowList(value, context) };
  }
  // A map of switches. Where unlisted tools do not stay on, those that are switched on are an allow list.
  const switchedOn = Object.keys(value).flatMap((name) =>
    name === 'allow' ? value[name] : /^(?:true|yes|on|allow|ask)$/i.test(String(value[name])) ? name : [],
  );
  const filters = [verdictMap(value, context)];
  const onlyBans = switchedOn.length === 0 && Object.keys(value).length > 0;
  return context.dialect.unlistedToolsStayOn || onlyBans
    ? { filters }
    : { filters, tools: allowList(switchedOn, context) };
}

function ungroup(entry: Entry): Entry[] {
  if (!GROUPS.includes(fold(entry.key)) || !isJsonObject(entry.value)) return [entry];
  return entriesOf(entry.value).flatMap((inner) => ungroup({ ...inner, line: entry.line }));
}

function meantKey(key: string): string {
  const folded = fold(key);
  return READERS.limit.has(folded) ? folded : (nearest(folded, GUARDED_KEYS, 1) ?? folded);
}
