import { posix } from 'node:path';
import { faultInGlob } from '../../machines/globs.ts';
import { didYouMean } from '../../machines/text.ts';
import { matchesWildcard, type Scope, type ToolFilter, type ToolRule } from '../../machines/tool-filters.ts';
import { TroupeError } from '../errors.ts';
import type { RunSettings } from '../options.ts';
import { fold } from './definition.ts';
import { COMMON_VOCABULARY, mcpToolsNamed, STANDARD_TOOLS } from './tool-names.ts';

/** A run's permission rules. They bind every agent in it. */
export interface Rules {
  limits: ToolFilter[];
  approvals: ToolFilter;
}

const RULE = /^([\w.*-]+)(?:\((.*\S.*)\))?$/s;
/** A rule on paths covers every tool that reads them, or that changes them. */
const FAMILIES: Record<string, string[]> = {
  Read: ['Read', 'Grep', 'Glob'],
  Edit: ['Edit', 'Write'],
  Write: ['Write', 'Edit'],
};
const TAKES_SPECIFIER = ['Bash', 'WebFetch', 'Agent', 'Skill', 'Read', 'Write', 'Edit', 'Glob', 'Grep'];

/** `cwd` is where relative paths start. Throws a `TroupeError` for a rule that cannot be understood. */
export function parseRules(
  { allowedTools = [], disallowedTools = [], permissions = {} }: RunSettings,
  customTools: string[],
  cwd: string,
): Rules {
  const read = (option: string, texts: string[] = [], verdict: ToolRule['verdict']): ToolFilter =>
    texts.flatMap((text) => {
      const fault = faultOf(text, customTools);
      if (fault) throw new TroupeError('INVALID_OPTION', `${option} holds the rule "${text}", which ${fault}`, option);
      return expand(text, cwd).map((rule) => ({ ...rule, verdict }));
    });
  return {
    limits: [
      [...read('disallowedTools', disallowedTools, 'deny'), ...read('permissions.deny', permissions.deny, 'deny')],
      read('permissions.ask', permissions.ask, 'ask'),
    ],
    approvals: [
      ...read('allowedTools', allowedTools, 'allow'),
      ...read('permissions.allow', permissions.allow, 'allow'),
    ],
  };
}

/** Why a rule cannot be used, as the end of a sentence. Without `customTools`, any tool's name will do. */
export function faultOf(text: string, customTools?: string[]): string | undefined {
  const { name, tool, specifier } = split(text);
  if (!name) return 'is not of the form Tool or Tool(pattern).';
  const known = [...STANDARD_TOOLS, ...(customTools ?? [])];
  const isElsewhere = COMMON_VOCABULARY.get(fold(name))?.length === 0;
  if (customTools && !known.includes(tool) && !/^(?:\*$|mcp__.)/.test(tool) && !isElsewhere)
    return `names an unknown tool.${didYouMean(name, known)}`;
  if (specifier === undefined) return undefined;
  if (!TAKES_SPECIFIER.includes(tool)) return `gives ${name} a pattern, and it takes none.`;
  if (tool === 'WebFetch' && !/^domain:[\w.*:[\]-]+$/.test(specifier))
    return 'must be written as WebFetch(domain:example.com).';
  const fault = takesPath(tool) && faultInGlob(specifier);
  if (fault) return `cannot be used. ${fault}`;
  return /:\*./.test(specifier) && tool === 'Bash' ? 'has ":*" before its end. Use " *" there.' : undefined;
}

function takesPath(tool: string): boolean {
  return tool in FAMILIES || tool === 'Glob' || tool === 'Grep';
}

/** The rules that one written rule stands for. */
export function expand(text: string, cwd: string): Omit<ToolRule, 'verdict'>[] {
  const { tool, specifier: written } = split(text);
  if (written === undefined) return [{ tool }];
  const specifier =
    takesPath(tool) && written.includes('/') && !/^(?:\/\/|~\/|\*\*\/)/.test(written)
      ? underFolder(cwd, written)
      : written;
  return (FAMILIES[tool] ?? [tool]).map((each) => ({ tool: each, specifier }));
}

/** In a settings file, a path that starts with one slash starts at the folder that the file belongs to. */
export function anchorRule(text: string, folder: string): string {
  return text.replace(
    /^(Read|Write|Edit|Glob|Grep)\((\/(?!\/).*)\)$/s,
    (_, tool, path) => `${tool}(${underFolder(folder, path)})`,
  );
}

/** An absolute specifier for a pattern that starts at `folder`. */
export function underFolder(folder: string, pattern: string): string {
  // People write an absolute path with one slash, although the syntax wants two.
  const rest = pattern.startsWith(`${folder}/`) ? pattern.slice(folder.length) : pattern;
  return `/${posix.join(folder.replace(/[^\p{L}\p{N}/._-]/gu, '\\$&'), rest)}`;
}

/** What the approvals say about one tool, as a scope in which `allow` means approved. */
export function grantOf(approvals: ToolFilter, tool: string): Scope | undefined {
  const own = approvals.filter((rule) => matchesWildcard(rule.tool, tool));
  const exceptions = own.flatMap(({ specifier }) =>
    specifier === undefined ? [] : { specifier, verdict: 'allow' as const },
  );
  return own.length > 0 ? { otherwise: exceptions.length < own.length ? 'allow' : 'deny', exceptions } : undefined;
}

/** `name` is as it was written, and empty if the text is no rule. */
function split(text: string): { name: string; tool: string; specifier?: string } {
  const [, name = '', specifier] = RULE.exec(text.trim()) ?? [];
  const tool = mcpToolsNamed(name) ?? (name === 'Task' ? 'Agent' : name);
  return { name, tool, specifier: specifier === '*' ? undefined : specifier };
}
