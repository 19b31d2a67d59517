import { callableName } from './define.ts';
import { type AgentDefinition, SOURCES, type Source } from './definition.ts';
import { DIALECTS } from './dialects/index.ts';
import type { Site } from './site.ts';
import type { Trust } from './trust.ts';

/** Puts the strongest first, and marks the losers of each name as shadowed. */
export function byPrecedence(
  definitions: AgentDefinition[],
  site: Site,
  trust: Trust,
  sourceOrder: Source[] = [],
): AgentDefinition[] {
  const ranked = rank(definitions, site, sourceOrder);
  qualifyNamesakes(ranked);
  markShadowed(ranked, trust);
  return ranked;
}

/** By source; in a project, then by the nearest folder; in a project or at home, then by dialect. */
function rank(definitions: AgentDefinition[], site: Site, sourceOrder: Source[]): AgentDefinition[] {
  const reordered = [...new Set(sourceOrder)].filter((source) => source !== 'managed');
  const queue = [...reordered];
  const order = SOURCES.map((source) => ((reordered as Source[]).includes(source) ? queue.shift() : source));
  const dialectRank = ({ source, dialect }: AgentDefinition): number =>
    source === 'project' || source === 'user' ? DIALECTS.findIndex(({ id }) => id === dialect) : 0;
  const nearness = ({ source, root }: AgentDefinition): number =>
    source === 'project' ? site.projectFolders.indexOf(root ?? '') : 0;
  return definitions.sort(
    (a, b) =>
      order.indexOf(b.source) - order.indexOf(a.source) || nearness(a) - nearness(b) || dialectRank(a) - dialectRank(b),
  );
}

/** Where a dialect tells agents of one name apart by their sub-folders, all but the first go by that path. */
function qualifyNamesakes(ranked: AgentDefinition[]): void {
  const seen = new Set<string>();
  for (const definition of ranked.filter(({ qualifiedName }) => qualifiedName)) {
    const key = `${definition.source} ${definition.root} ${definition.name.toLowerCase()}`;
    if (seen.has(key)) definition.name = callableName(definition.qualifiedName ?? '');
    seen.add(key);
  }
}

function markShadowed(ranked: AgentDefinition[], trust: Trust): void {
  const rivals = new Map<string, AgentDefinition[]>();
  for (const definition of ranked) {
    const name = definition.name.toLowerCase();
    const group = rivals.get(name) ?? [];
    group.push(definition);
    rivals.set(name, group);
  }
  for (const group of rivals.values()) {
    const isBuiltIn = group.some(({ source, yields }) => source === 'built-in' && !yields);
    const isUsers = group.some(({ root, yields }) => root === undefined && !yields);
    const contenders = group.filter(
      ({ replacesBuiltIn, source }) => !isBuiltIn || replacesBuiltIn !== false || source === 'flag',
    );
    const winner = contenders.find((contender) => !isUsers || mayReplace(contender, trust));
    if (winner !== contenders[0]) trust.heldBack.add(`${contenders[0]?.name} (it would replace another agent)`);
    for (const loser of group.filter((definition) => definition !== winner)) {
      loser.shadowed = true;
      if (loser.source !== winner?.source || loser.dialect !== winner.dialect || loser.root !== winner.root) continue;
      const message = `"${loser.name}" is also defined in ${winner.path}, which wins.`;
      loser.diagnostics.push({ path: loser.path ?? loser.name, line: 1, severity: 'warning', message });
    }
  }
}

/** To replace one of the user's agents, or a built-in one, is a grant. It is given for certain tools and a certain mode. */
function mayReplace({ root, name, tools, filters, permissionMode, trusted }: AgentDefinition, trust: Trust): boolean {
  return (
    !root || (trust.allows(root, `${name} (replaces another agent)`, [tools, filters, permissionMode], null) && trusted)
  );
}
