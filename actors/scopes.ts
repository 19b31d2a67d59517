import { relative } from 'node:path';
import { verdictOnCommand } from '../machines/commands.ts';
import type { ToolCall } from '../machines/conversation.ts';
import { type Scope, strictest, type Verdict, verdictOf, verdictOnName, verdictsIn } from '../machines/tool-filters.ts';
import type { PreparedCall } from './tool.ts';

/** What an agent's tool list says about one call. `onPath` is its verdict on the call's path. */
export function verdictOnCall(
  scopes: Scope[],
  { name, input }: ToolCall,
  { access }: PreparedCall,
  onPath: Verdict = 'deny',
): Verdict {
  // A search may start anywhere: what it finds is judged file by file. The host judges names of agents and skills too.
  if (name === 'Glob' || name === 'Grep') return onPath === 'deny' ? 'allow' : onPath;
  if (name === 'Agent' || name === 'Skill')
    return verdictOnName(scopes, [String(input.subagent_type ?? input.skill)]) === 'ask' ? 'ask' : 'allow';
  if (access === 'read' || access === 'write') return onPath;
  if (name === 'Bash') return access === 'execute' ? verdictOnCommand(scopes, String(input.command)) : 'allow';
  // A pattern means nothing for any other tool, so the strictest rule holds.
  return strictest(scopes.flatMap(verdictsIn));
}

/**
 * Judges paths by specifiers such as `docs/**`. One starts at `root`, unless it starts with `//`; without a slash in it,
 * it matches a name at any depth. A folder stands for all that is in it.
 */
export async function pathJudge(scopes: Scope[], root: string): Promise<(path: string) => Verdict> {
  const { default: picomatch } = await import('picomatch');
  const matchers = new Map<string, (path: string) => boolean>();
  const matcherOf = (specifier: string, verdict: Verdict): ((path: string) => boolean) => {
    const isAbsolute = specifier.startsWith('//');
    const glob = specifier.replace(isAbsolute ? /^\// : /^\.?\//, '').replace(/\/$/, '');
    const pattern = specifier.includes('/') ? glob : `**/${glob}`;
    // A restriction errs on the wide side: any letter case, and a name outside the project too.
    const isWide = verdict !== 'allow';
    const matches = picomatch([pattern, `${pattern}/**`], { dot: true, nocase: isWide });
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
