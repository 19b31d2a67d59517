import { relative } from 'node:path';
import { verdictOnCommand } from '../machines/commands.ts';
import type { JsonObject } from '../machines/conversation.ts';
import { parseShellLine, type ShellLine } from '../machines/shell-line.ts';
import {
  matchesWildcard,
  type Scope,
  strictest,
  type Verdict,
  verdictOf,
  verdictOnName,
  verdictsIn,
} from '../machines/tool-filters.ts';

/** A call, as rules see it. `path` is absolute, and in the main tree even for an agent in a worktree. */
export interface Subject {
  tool: string;
  input: JsonObject;
  path: string;
}

export const NAME_TOOLS = ['Agent', 'AgentSwarm', 'Skill'];
const PATH_TOOLS = ['Read', 'Write', 'Edit', 'Glob', 'Grep'];

export async function verdictOnCall(scopes: Scope[], { tool, input, path }: Subject, root: string): Promise<Verdict> {
  if (scopes.every(({ exceptions }) => exceptions.length === 0)) return strictest(scopes.flatMap(verdictsIn));
  if (tool === 'Bash') return verdictOnCommand(scopes, await shellLineOf(input));
  if (tool === 'WebFetch') return verdictOnDomain(scopes, domainOf(input));
  if (NAME_TOOLS.includes(tool)) return verdictOnName(scopes, [String(input.subagent_type ?? input.skill)]);
  if (PATH_TOOLS.includes(tool)) return (await pathJudge(scopes, root))(path);
  // A pattern means nothing for any other tool, so the strictest rule holds.
  return strictest(scopes.flatMap(verdictsIn));
}

export function shellLineOf(input: JsonObject): Promise<ShellLine> {
  return parseShellLine(String(input.command));
}

export function domainOf({ url }: JsonObject): string {
  return URL.canParse(String(url)) ? new URL(String(url)).hostname.replace(/\.$/, '') : '';
}

/**
 * Judges paths by specifiers such as `docs/**`. One starts at `root`, unless it starts with `//`; without a slash in it,
 * it matches a name at any depth. A folder stands for all that is in it.
 */
export async function pathJudge(scopes: Scope[], root: string): Promise<(path: string) => Verdict> {
  const { globMatcher } = await import('./glob-matcher.ts');
  const matchers = new Map<string, (path: string) => boolean>();
  const matcherOf = (specifier: string, verdict: Verdict): ((path: string) => boolean) => {
    const isAbsolute = specifier.startsWith('//');
    const glob = specifier.replace(isAbsolute ? /^\// : /^\.?\//, '').replace(/\/$/, '');
    const pattern = specifier.includes('/') ? glob : `**/${glob}`;
    // A restriction errs on the wide side: any letter case, and a name outside the project too.
    const isWide = verdict !== 'allow';
    const matches = globMatcher([pattern, `${pattern}/**`], { dot: true, nocase: isWide });
    return (path) => (!isAbsolute && matches(relative(root, path))) || ((isAbsolute || isWide) && matches(path));
  };
  return (path) =>
    verdictOf(scopes, (specifier, verdict) => {
      const key = `${verdict} ${specifier}`;
      const matches = matchers.get(key) ?? matcherOf(specifier, verdict);
      matchers.set(key, matches);
      return matches(path);
    });
}

/** A restriction on a domain covers the domains under it too. */
function verdictOnDomain(scopes: Scope[], domain: string): Verdict {
  return verdictOf(scopes, (specifier, verdict) => {
    const pattern = specifier.toLowerCase().replace(/^domain:\s*/, '');
    return matchesWildcard(pattern, domain) || (verdict !== 'allow' && matchesWildcard(`*.${pattern}`, domain));
  });
}
