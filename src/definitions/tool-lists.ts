// Turns each way of writing a limit on tools into a filter. What cannot be understood gets its strictest reading.
import { isJsonObject, type JsonObject } from '../../machines/conversation.ts';
import { didYouMean, nearest } from '../../machines/text.ts';
import type { ToolFilter, ToolRule, Verdict } from '../../machines/tool-filters.ts';
import { fold } from './definition.ts';
import type { Dialect } from './dialects/dialect.ts';
import { COMMON_VOCABULARY, mcpPattern, mcpToolsNamed, STANDARD_TOOLS } from './tool-names.ts';

export interface ListContext {
  dialect: Dialect;
  /** The host program's own. */
  customTools: string[];
  warn(message: string): void;
}

export const NO_TOOLS: ToolFilter = [{ tool: '*', verdict: 'deny' }];
export const NO_DELEGATION: ToolFilter = [{ tool: 'Agent*', verdict: 'deny' }];

/** A ban on some paths is a ban for every tool that could reach them. */
const ALSO_BANS: Record<string, string[]> = { Read: ['Grep'], Edit: ['Write'], Write: ['Edit'] };
const VERDICTS: Record<string, Verdict> = {
  allow: 'allow',
  true: 'allow',
  yes: 'allow',
  on: 'allow',
  no: 'deny',
  off: 'deny',
  ask: 'ask',
  deny: 'deny',
  false: 'deny',
};

/** After one of these, an allow list has turned into prose about what not to use. */
const NEGATION = /\b(?:not|no|never|except|without|avoid|removed|don't)\b/i;
const EVERYTHING = /^all(?: tools)?$/i;

export function allowList(value: unknown, context: ListContext): ToolFilter {
  const entries = splitList(value, context) ?? [];
  const proseAt = entries.findIndex((entry) => NEGATION.test(entry.replace(/\(.*/s, '')));
  const [listed, prose] = proseAt === -1 ? [entries, []] : [entries.slice(0, proseAt), entries.slice(proseAt)];
  if (prose.length > 0) context.warn(`The list is taken to end before "${prose[0]}".`);
  const rules = listed.flatMap((entry): ToolFilter => {
    if (entry.startsWith('!')) return denyList(entry.slice(1), context);
    const { names = toolsInWords(entry, context, 'every'), written, specifier } = readEntry(entry, context);
    if (!names) context.warn(`Unknown tool "${written}", which grants nothing.${didYouMean(written, known(context))}`);
    return (names ?? []).map((tool) => ({ tool, specifier, verdict: 'allow' }));
  });
  return [...NO_TOOLS, ...rules];
}

export function denyList(value: unknown, context: ListContext): ToolFilter {
  const rules = splitList(value, context)?.flatMap((entry) => {
    const { names, written, specifier, isBroken } = readEntry(entry, context);
    // With a space before it, a bracket holds a remark and not a pattern.
    if (names && !isBroken)
      return names.flatMap((tool) => rulesFor(tool, /^\S+\s+\(/.test(entry) ? undefined : specifier, 'deny'));
    if (/^[\w-]+\*$/.test(written)) return rulesFor(written, specifier, 'deny');
    const banned = toolsInWords(written, context, 'some') ?? [nearest(written, known(context)) ?? []].flat();
    if (!isBroken)
      context.warn(
        `Unknown tool "${written}".${banned.length > 0 ? ` It is taken to mean "${banned.join(', ')}".` : ''}`,
      );
    return banned.flatMap((tool) => rulesFor(tool, undefined, 'deny'));
  });
  return rules ?? NO_TOOLS;
}

/** The tools among an entry's words, if every word is one, or for a ban, if some are. */
function toolsInWords(entry: string, context: ListContext, quantifier: 'every' | 'some'): string[] | undefined {
  const named = (entry.match(quantifier === 'some' ? /[\w-]+/g : /\S+/g) ?? []).map((word) =>
    toolsNamed(word, context),
  );
  return named[quantifier](Boolean) ? named.flatMap((names) => names ?? []) : undefined;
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
  const text = items.map((item) => item.replace(/(?:^|[ \t])(?:#|\/\/ |<!--)[^)\n]*$/gm, '')).join(', ');
  return (text.replace(/ \/ |[，、]/g, ',').match(entry) ?? [])
    .map((each) => each.replace(/^[\s["']*(?:[-*]\s+(?=\S)|-(?=\w))?["']?/, '').replace(/["'\]\s]+$/, ''))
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
  if (EVERYTHING.test(name)) return ['*'];
  if (name === '*' || customTools.includes(name)) return [name];
  const mcpTools = mcpToolsNamed(name);
  if (mcpTools) return [mcpTools];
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
