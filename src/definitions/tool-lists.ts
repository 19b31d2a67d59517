// Turns each way of writing a limit on tools into a filter. What cannot be understood gets its strictest reading.
import { isJsonObject, type JsonObject } from '../../machines/conversation.ts';
import { didYouMean, nearest } from '../../machines/text.ts';
import type { ToolFilter, ToolRule, Verdict } from '../../machines/tool-filters.ts';
import { fold } from './definition.ts';
import type { Dialect } from './dialects/dialect.ts';
import { COMMON_VOCABULARY, mcpPattern, STANDARD_TOOLS } from './tool-names.ts';

export interface ListContext {
  dialect: Dialect;
  /** The host program's own. */
  customTools: string[];
  warn(message: string): void;
}

export const NO_TOOLS: ToolFilter = [{ tool: '*', verdict: 'deny' }];

/** A ban on some paths is a ban for every tool that could reach them. */
const ALSO_BANS: Record<string, string[]> = { Read: ['Grep'], Edit: ['Write'], Write: ['Edit'] };
const VERDICTS: Record<string, Verdict> = { allow: 'allow', true: 'allow', ask: 'ask', deny: 'deny', false: 'deny' };

export function allowList(value: unknown, context: ListContext): ToolFilter {
  const rules = splitList(value, context)?.flatMap((entry) => {
    const { names, written, specifier } = readEntry(entry, context);
    if (!names) context.warn(`Unknown tool "${written}", which grants nothing.${didYouMean(written, known(context))}`);
    return (names ?? []).map((tool): ToolRule => ({ tool, specifier, verdict: 'allow' }));
  });
  return [...NO_TOOLS, ...(rules ?? [])];
}

export function denyList(value: unknown, context: ListContext): ToolFilter {
  const rules = splitList(value, context)?.flatMap((entry) => {
    const { names, written, specifier, isBroken } = readEntry(entry, context);
    if (!names && written.includes('*')) return rulesFor(written, specifier, 'deny');
    const guess = names ? undefined : nearest(written, known(context));
    if (!names) context.warn(`Unknown tool "${written}".${guess ? ` It is taken to mean "${guess}".` : ''}`);
    const banned = isBroken ? (toolsNamed(written, context) ?? []) : (names ?? (guess ? [guess] : []));
    return banned.flatMap((tool) => rulesFor(tool, specifier, 'deny'));
  });
  return rules ?? NO_TOOLS;
}

/** OpenCode's `permission`, and its older map of switches: a verdict for each tool, or for patterns of its argument. */
export function verdictMap(value: unknown, context: ListContext): ToolFilter {
  if (!isJsonObject(value)) return [{ tool: '*', verdict: verdictOf(value, context) }];
  const entries = Object.entries(value).flatMap(([key, given]) => {
    if (key === 'allow') return [];
    if (key === 'deny' || key === 'ask')
      return denyList(given, context).map((rule): ToolRule => ({ ...rule, verdict: key }));
    const patterns: JsonObject = isJsonObject(given) ? given : { '*': given };
    return Object.entries(patterns).flatMap(([pattern, word]) =>
      rulesOfKey(key, pattern, verdictOf(word, context), context),
    );
  });
  // One permission covers both tools there, but a switch that is off by name stays off.
  const switchedOff = ['Write', 'Edit'].filter((tool) => value[tool.toLowerCase()] === false);
  return [...entries, ...switchedOff.map((tool): ToolRule => ({ tool, verdict: 'deny' }))];
}

/** Limits one tool to some names, as Kimi's `subagents` and Qoder's `skills` do. */
export function onlyNames(tool: string, value: unknown, context: ListContext): ToolFilter {
  const names = splitList(value, context) ?? [];
  const allowed: ToolFilter = names.length > 0 ? [{ tool, specifier: names.join(', '), verdict: 'allow' }] : [];
  return names.includes('*') ? [] : [{ tool, verdict: 'deny' }, ...allowed];
}

/** A list, or text that is split at commas and line ends outside brackets. Undefined, with a warning, for anything else. */
export function splitList(value: unknown, { dialect, warn }: ListContext): string[] | undefined {
  const items = [value].flat();
  if (!items.every((item) => typeof item === 'string')) {
    warn('This must be a list of names. It gets its strictest reading.');
    return undefined;
  }
  const entry = dialect.splitsAtSpaces ? /(?:\([^()]*\)|[^,\s])+/g : /(?:\([^()]*\)|[^,\n])+/g;
  // YAML cuts "[Agent(a, b)]" at its comma, so the items are joined before they are split.
  return (items.join(', ').replaceAll(' / ', ',').match(entry) ?? [])
    .map((text) =>
      text
        .replace(/^[\s["']*(?:-\s+)?["']?|\s+#[^)]*$/g, '')
        .replace(/["'\]]+$/, '')
        .trim(),
    )
    .filter(Boolean);
}

function readEntry(
  entry: string,
  context: ListContext,
): { names?: string[]; written: string; specifier?: string; isBroken?: boolean } {
  const [, written = entry, inside, closing] = /^([^(]*?)\s*\((.*?)(\)?)$/s.exec(entry) ?? [];
  if (inside === undefined) return { names: toolsNamed(entry, context), written };
  if (/^(?:No)?Defer$/.test(written)) return readEntry(inside, context);
  const specifier = inside.replace(/\s+/g, ' ').trim();
  if (closing && specifier)
    return { names: toolsNamed(written, context), written, ...(specifier !== '*' && { specifier }) };
  context.warn(`"${entry}" has no pattern between two brackets, so this agent gets no ${written}.`);
  return { names: [], written, isBroken: true };
}

/** Undefined for a name that nobody knows. */
function toolsNamed(name: string, { dialect, customTools }: ListContext): string[] | undefined {
  if (name === '*' || customTools.includes(name)) return [name];
  const [, server, tool] = /^mcp__(.+?)(?:__(.*))?$/.exec(name) ?? [];
  if (server) return [mcpPattern(server, tool)];
  return dialect.vocabulary?.get(fold(name)) ?? COMMON_VOCABULARY.get(fold(name)) ?? dialect.otherTools?.(name);
}

function rulesOfKey(key: string, pattern: string, verdict: Verdict, context: ListContext): ToolFilter {
  if (key === 'external_directory') {
    return verdict === 'allow'
      ? []
      : ['Read', 'Write', 'Edit', 'Glob', 'Grep'].map((tool) => ({ tool, specifier: '../**', verdict }));
  }
  // No tool's name has a space in it, so this is a command that was written one level too high.
  if (key.includes(' ')) return verdict === 'allow' ? [] : [{ tool: 'Bash', specifier: key, verdict }];
  const [, server, mcpTool] = /^([\w-]+?)_(.+)$/.exec(key) ?? [];
  const tools = /^(?:edit|write|patch)$/i.test(key)
    ? ['Edit', 'Write']
    : (toolsNamed(key, context) ?? (server ? [mcpPattern(server, mcpTool)] : undefined));
  if (!tools) return verdict === 'allow' ? [] : denyList(key, context).map((rule) => ({ ...rule, verdict }));
  // There, a star in a path also matches slashes.
  const specifierFor = (tool: string): string => (tool === 'Bash' ? pattern : pattern.replace(/\/\*$/, '/**'));
  return tools.flatMap((tool) => rulesFor(tool, pattern === '*' ? undefined : specifierFor(tool), verdict));
}

function rulesFor(tool: string, specifier: string | undefined, verdict: Verdict): ToolFilter {
  const others = specifier === undefined || verdict === 'allow' ? [] : (ALSO_BANS[tool] ?? []);
  return [tool, ...others].map((name) => ({ tool: name, specifier, verdict }));
}

function verdictOf(word: unknown, { warn }: ListContext): Verdict {
  const key = String(word).toLowerCase();
  if (Object.hasOwn(VERDICTS, key)) return VERDICTS[key] as Verdict;
  warn(`${JSON.stringify(word)} is not allow, ask or deny, so it is taken as deny.`);
  return 'deny';
}

function known({ customTools }: ListContext): string[] {
  return [...STANDARD_TOOLS, ...customTools];
}
