import { parseArgs } from 'node:util';
import { didYouMean, type TroupeError, UNIT_MS, type WorkspaceOptions } from '../index.ts';
import { misuse } from './misuse.ts';

export interface CommandLine {
  words: string[];
  /** The library checks these. */
  options: WorkspaceOptions;
  /** The flags that are the command's own. */
  extras: Partial<
    Record<
      'print' | 'help' | 'version' | 'json' | 'revoke' | 'all' | 'dry-run' | 'no-refute' | 'fresh' | 'live' | 'html',
      true
    > &
      Record<'exclude' | 'report' | 'sweep' | 'glob', string[]> &
      Record<'workload' | 'seed' | 'seeds' | 'speed', string> &
      Record<'diff' | 'reviewers' | 'fail-on' | 'shard-tokens', string> &
      Record<'olderThanMs', number> &
      Record<'scope' | 'description' | 'prompt' | 'tools' | 'from' | 'items', string>
  >;
  /** Every flag that was given. */
  flags: string[];
}

interface Flag {
  /** Absent for a switch. */
  value?:
    | 'N'
    | 'TIME'
    | 'RULES'
    | 'PATH'
    | 'JSON'
    | 'NAME'
    | 'MODE'
    | 'TEXT'
    | 'FORMAT'
    | 'MODEL'
    | 'SCOPE'
    | 'FILE'
    | 'GLOB'
    | 'BASE'
    | 'NAMES'
    | 'SEVERITY'
    | 'KNOB=N,N'
    | 'USD';
  option?: keyof WorkspaceOptions;
  /** The commands that take it, unless all do. */
  only?: string[];
  short?: string;
  /** One of a command's own flags that may be given several times. */
  multiple?: true;
  help: string;
}

const FLAGS: Record<string, Flag> = {
  model: { value: 'MODEL', option: 'model', help: 'PROVIDER/ID, or sim to run offline (or TROUPE_MODEL)' },
  'output-format': {
    value: 'FORMAT',
    option: 'outputFormat',
    help: 'text, json, stream-json; review: markdown, sarif',
  },
  agent: { value: 'NAME', option: 'agent', help: 'the root agent' },
  agents: { value: 'JSON', option: 'agents', help: 'definitions by name, for this run only' },
  'append-system-prompt': { value: 'TEXT', option: 'appendSystemPrompt', help: "added to every agent's prompt" },
  'permission-mode': {
    value: 'MODE',
    option: 'permissionMode',
    help: 'such as acceptEdits, plan or bypassPermissions',
  },
  'allowed-tools': { value: 'RULES', option: 'allowedTools', help: 'calls that need no approval, as "Bash(npm test)"' },
  'disallowed-tools': { value: 'RULES', option: 'disallowedTools', help: 'calls that no agent may make' },
  'agent-file': { value: 'PATH', option: 'agentFiles', help: 'one more agent file, in any dialect' },
  'plugin-dir': { value: 'PATH', option: 'pluginDirs', help: 'a plugin, for its agents and skills' },
  'mcp-config': { value: 'PATH', option: 'mcpConfig', help: 'MCP servers, in the form of .mcp.json' },
  'json-schema': { value: 'FILE', option: 'jsonSchema', help: 'the JSON Schema that the result must fit' },
  trust: { option: 'trust', help: 'trust this project, this once' },
  'max-concurrent': { value: 'N', option: 'maxConcurrent', help: 'agents at work at once (16)' },
  'max-threads': { value: 'N', option: 'maxThreads', help: 'past this, agents share threads (64)' },
  'max-depth': { value: 'N', option: 'maxDepth', help: 'how deep agents nest; the root is 0 (2)' },
  'max-agents': { value: 'N', option: 'maxAgents', help: 'subagents in the run (500)' },
  'max-turns': { value: 'N', option: 'maxTurns', help: "the root's turns (100)" },
  'max-tokens': { value: 'N', option: 'maxTokens', help: 'tokens of all agents together' },
  'max-cost': { value: 'USD', option: 'maxCost', help: 'cost of all agents together' },
  'max-output-tokens': { value: 'N', option: 'maxOutputTokens', help: 'tokens in one reply' },
  timeout: { value: 'TIME', option: 'timeoutMs', help: 'for the whole run, as 90s, 10m or 1h' },
  'idle-timeout': { value: 'TIME', option: 'idleTimeoutMs', help: 'retry a stream that is silent this long (5m)' },
  'context-window': { value: 'N', option: 'contextWindow', help: 'compact to fit this many tokens' },
  policy: { value: 'NAME', option: 'policy', help: "a scheduling policy, or a module's path" },
  diff: { only: ['review'], value: 'BASE', help: 'for review: what has changed since BASE' },
  exclude: { only: ['review'], value: 'GLOB', multiple: true, help: 'for review: files to leave out' },
  reviewers: { only: ['review'], value: 'NAMES', help: 'for review: agents, as review-security,mine' },
  'fail-on': { only: ['review'], value: 'SEVERITY', help: 'for review: low, medium, high or critical' },
  report: { only: ['review'], value: 'FILE', multiple: true, help: 'for review: also write a .sarif, .md or .json' },
  'dry-run': { only: ['review'], help: 'for review: show the shards and their cost' },
  'no-refute': { only: ['review'], help: 'for review: no second agent checks findings' },
  fresh: { only: ['review'], help: 'for review: reuse no earlier answers' },
  'shard-tokens': { only: ['review'], value: 'N', help: 'for review: the most code in a shard (12000)' },
  glob: { only: ['map'], value: 'GLOB', multiple: true, help: 'for map: the files that are its items' },
  items: { only: ['map'], value: 'FILE', help: 'for map: one item a line; else standard input' },
  workload: { only: ['simulate'], value: 'NAME', help: 'for simulate: a shape, a file or a run (mixed)' },
  seed: { only: ['simulate'], value: 'N', help: 'for simulate: the first seed (1)' },
  seeds: { only: ['simulate'], value: 'N', help: 'for simulate: how many (5)' },
  sweep: {
    only: ['simulate'],
    value: 'KNOB=N,N',
    multiple: true,
    help: 'for simulate: as concurrency=8,16 or load=0.5',
  },
  live: { only: ['simulate'], help: 'for simulate: also run it on real threads' },
  speed: { only: ['simulate'], value: 'N', help: 'for --live: how many times faster than life' },
  html: { only: ['show', 'simulate'], help: 'write a page, to output or to a FILE.html' },
  json: { only: ['agents', 'runs', 'show', 'stats', 'simulate'], help: 'print JSON' },
  scope: { only: ['agents'], value: 'SCOPE', help: 'where to write: project or user' },
  description: { only: ['agents'], value: 'TEXT', help: 'for create: when to use the agent' },
  prompt: { only: ['agents'], value: 'TEXT', help: 'for create: its system prompt' },
  tools: { only: ['agents'], value: 'TEXT', help: 'for create: its tools, as Read,Grep' },
  from: { only: ['agents'], value: 'TEXT', help: 'for create: a wish, for --model to write it from' },
  revoke: { only: ['trust'], help: 'stop trusting the project' },
  all: { only: ['runs'], help: 'for prune: unfinished runs too' },
  'older-than': { only: ['runs'], value: 'TIME', help: 'for prune: only runs older than, say, 30d' },
  print: { short: 'p', help: 'the same as the run command' },
  help: { short: 'h', help: 'show this help' },
  version: { short: 'v', help: 'show the version' },
};

export function flagsHelp(ofOneCommand: boolean): string[][] {
  return Object.entries(FLAGS)
    .filter(([, { only }]) => Boolean(only) === ofOneCommand)
    .map(([name, { short, value = '', help }]) => [`${short ? `-${short}, ` : ''}--${name} ${value}`, help]);
}

export function checkFlagsOf(command: string, { flags }: CommandLine): void {
  const stray = flags.find((name) => FLAGS[name]?.only?.includes(command) === false);
  if (stray === 'json') throw misuse(`troupe ${command} has no --json. Use --output-format json.`);
  if (stray) throw misuse(`--${stray} is a flag of "troupe ${FLAGS[stray]?.only?.[0]}".`);
}

export function parseCommandLine(args: string[]): CommandLine {
  const options = Object.fromEntries(
    Object.entries(FLAGS).map(([name, { value, short, multiple = false }]) => [
      name,
      { type: value ? ('string' as const) : ('boolean' as const), multiple, ...(short && { short }) },
    ]),
  );
  // Not strict, because Node's own errors run to several lines and suggest nothing.
  const { values, positionals, tokens } = parseArgs({ args, options, strict: false, tokens: true });
  const given: Record<string, unknown> = {};
  for (const token of tokens) {
    if (token.kind !== 'option') continue;
    const { option, value: kind } = checkedFlag(token);
    if (!option) continue;
    const value = token.value === undefined || parseValue(token.rawName, kind, token.value);
    given[option] = kind === 'RULES' || kind === 'PATH' ? [given[option] ?? [], value].flat() : value;
  }
  const age = values['older-than'];
  const extras = { ...values, ...(typeof age === 'string' && { olderThanMs: parseDuration('--older-than', age) }) };
  return { words: positionals, options: given, extras: extras as CommandLine['extras'], flags: Object.keys(values) };
}

/** The engine names an option as its API does; a person at the command line needs the flag. */
export function inFlagTerms({ message, option }: TroupeError): string {
  const flag = option && Object.keys(FLAGS).find((name) => FLAGS[name]?.option === option);
  return flag ? `--${flag}${message.slice(option.length)}` : message;
}

function checkedFlag(token: { name: string; rawName: string; value?: string; inlineValue?: boolean }): Flag {
  const { name, rawName, value, inlineValue } = token;
  const flag = Object.hasOwn(FLAGS, name) ? FLAGS[name] : undefined;
  if (!flag) {
    const known = Object.keys(FLAGS).map((known) => `--${known}`);
    throw misuse(
      `Unknown flag ${rawName}.${didYouMean(rawName, known) || ' See troupe --help. Put -- before a task that starts with a dash.'}`,
    );
  }
  if (!flag.value && value !== undefined) throw misuse(`${rawName} takes no value.`);
  if (flag.value && (value === undefined || (!inlineValue && value.startsWith('--')))) {
    throw misuse(`${rawName} needs a value: ${flag.help}.`);
  }
  return flag;
}

function parseValue(flag: string, kind: Flag['value'], text: string): unknown {
  if (kind === 'N') return text.trim() ? Number(text) : Number.NaN;
  if (kind === 'USD') return Number(text.replace(/^\$/, ''));
  if (kind === 'RULES') return text.match(/(?:\([^()]*\)|[^,\s])+/g) ?? [];
  if (kind === 'TIME') return parseDuration(flag, text);
  if (kind !== 'JSON') return text;
  try {
    return JSON.parse(text);
  } catch {
    throw misuse(`${flag} is not valid JSON. Write it as '{"NAME": {"description": "…", "prompt": "…"}}'.`);
  }
}

function parseDuration(flag: string, text: string): number {
  const [, amount, unit = ''] = /^(\d*\.?\d+) ?(ms|s|m|h|d)$/.exec(text.toLowerCase()) ?? [];
  const ms = Math.ceil(Number(amount) * (UNIT_MS[unit] ?? 0));
  if (ms > 0) return ms;
  throw misuse(`${flag} must be a time with its unit, such as 500ms, 90s, 10m or 1h.`);
}
