/** `allow` only lets a call through a filter. The permission mode still decides whether it needs approval. */
export type Verdict = 'allow' | 'ask' | 'deny';

export interface ToolRule {
  /** A tool's name. `*` stands for any run of characters. */
  tool: string;
  /** Narrows the rule to some commands, paths, agents or skills. */
  specifier?: string;
  verdict: Verdict;
}

/** The last rule that matches decides, and a call that matches none is allowed. A call must pass every filter. */
export type ToolFilter = ToolRule[];

/** What one filter says about one tool. */
export interface Scope {
  otherwise: Verdict;
  /** The last that matches decides. */
  exceptions: { specifier: string; verdict: Verdict }[];
}

/** Leaves out the filters that say nothing about the tool. */
export function scopesOf(filters: ToolFilter[], tool: string): Scope[] {
  return filters.flatMap((filter) => {
    let scope: Scope = { otherwise: 'allow', exceptions: [] };
    for (const { specifier, verdict } of filter.filter((rule) => matchesWildcard(rule.tool, tool))) {
      if (specifier === undefined) scope = { otherwise: verdict, exceptions: [] };
      else scope.exceptions.push({ specifier, verdict });
    }
    return verdictsIn(scope).every((verdict) => verdict === 'allow') ? [] : [scope];
  });
}

/** What the rules with a path say about a tool. Whether the agent has that tool is left aside. */
export function pathBansOf(filters: ToolFilter[], tool: string): Scope[] {
  return scopesOf(
    filters.map((filter) => filter.filter(({ specifier }) => specifier !== undefined)),
    tool,
  );
}

/** False when no call at all could pass. */
export function isUsable(scopes: Scope[]): boolean {
  return scopes.every((scope) => verdictsIn(scope).some((verdict) => verdict !== 'deny'));
}

export function verdictOf(scopes: Scope[], matches: (specifier: string, verdict: Verdict) => boolean): Verdict {
  return strictest(
    scopes.map(
      ({ otherwise, exceptions }) =>
        exceptions.findLast(({ specifier, verdict }) => matches(specifier, verdict))?.verdict ?? otherwise,
    ),
  );
}

/** For `Agent(a, b)` and `Skill(a, b)`. */
export function verdictOnName(scopes: Scope[], names: string[]): Verdict {
  return verdictOf(scopes, (specifier) =>
    specifier.split(',').some((pattern) => {
      const bare = pattern
        .trim()
        .toLowerCase()
        .replace(/^[\w-]+:/, '');
      return names.some((name) => matchesWildcard(bare, name.toLowerCase()));
    }),
  );
}

export function verdictsIn({ otherwise, exceptions }: Scope): Verdict[] {
  return [otherwise, ...exceptions.map(({ verdict }) => verdict)];
}

export function strictest(verdicts: Verdict[]): Verdict {
  if (verdicts.includes('deny')) return 'deny';
  return verdicts.includes('ask') ? 'ask' : 'allow';
}

/** Not a regular expression, because a stranger's pattern could make one run for ever. */
export function matchesWildcard(pattern: string, text: string): boolean {
  const [first = '', ...pieces] = pattern.split('*');
  const last = pieces.pop();
  if (last === undefined) return pattern === text;
  let position = text.startsWith(first) ? first.length : -1;
  for (const piece of pieces) {
    const found = position === -1 ? -1 : text.indexOf(piece, position);
    position = found === -1 ? -1 : found + piece.length;
  }
  return position !== -1 && text.length - last.length >= position && text.endsWith(last);
}
