import { basename, join } from 'node:path';
import { isJsonObject } from '../../machines/conversation.ts';
import { messageOf } from '../../machines/text.ts';
import { TroupeError } from '../errors.ts';
import type { WorkspaceOptions } from '../options.ts';
import { type Document, isAgentFile, readAgentFile, readDeclaration } from './agent-file.ts';
import { builtInAgents } from './built-in.ts';
import { callableName, define } from './define.ts';
import { type AgentDefinition, SOURCES, type Source } from './definition.ts';
import { DIALECTS } from './dialects/index.ts';
import { troupe } from './dialects/troupe.ts';
import { applyOverrides } from './overrides.ts';
import { findPlaces, type Place } from './places.ts';
import type { SettingsFile } from './settings-files.ts';
import type { Site } from './site.ts';
import type { Trust } from './trust.ts';

export interface CatalogueSources {
  site: Site;
  trust: Trust;
  options: WorkspaceOptions;
  settingsFiles: SettingsFile[];
  sourceOrder: Source[] | undefined;
  customTools: string[];
}

/** Every definition, strongest first, with the losers of each name marked as shadowed. */
export function loadCatalogue(sources: CatalogueSources): AgentDefinition[] {
  const { site, trust, options, settingsFiles, customTools } = sources;
  const declared = settingsFiles.toReversed().flatMap(({ declared, path, dialect, folder }) =>
    declared.flatMap(([name, fields]) => {
      const provenance = { source: folder ? 'project' : 'user', dialect, folder } as const;
      return site.attempt(path, () => readDeclaration(name, fields, path, provenance, site)) ?? [];
    }),
  );
  const filed = readPlaces(findPlaces(site, options, settingsFiles), declared, sources);
  const found = [...declared.filter(({ path, folder }) => isWithinReach(path, folder, sources)), ...filed].flatMap(
    (document) => site.attempt(document.path, () => define(document, customTools, trust)) ?? [],
  );
  const definitions = rank([...defineGiven(sources), ...found, ...builtInAgents()], sources);
  qualifyNamesakes(definitions);
  markShadowed(definitions, trust);
  applyOverrides(definitions, settingsFiles, customTools, site, trust);
  for (const { name, heldBack, shadowed, diagnostics } of definitions) {
    site.diagnostics.push(...diagnostics);
    if (!shadowed && heldBack.length > 0) trust.heldBack.add(`${name} (${heldBack.join(', ')})`);
  }
  return definitions;
}

/** A file that several places lead to is read once, in the place where it really is if that is one of them. */
function readPlaces(places: Place[], declared: Document[], sources: CatalogueSources): Document[] {
  const { site } = sources;
  const files = places.flatMap((place) => {
    const isFile = site.disk.stat(place.path)?.isFile();
    const names = isFile
      ? [basename(place.path)]
      : (site.attempt(place.path, () => site.disk.filesIn(place.path)) ?? []);
    return names
      .filter((name) => isFile || isAgentFile(name, place))
      .map((name) => {
        const path = isFile ? place.path : join(place.path, name);
        return { place, name, path, real: site.disk.realPath(path), isNamed: isFile };
      });
  });
  const owners = new Map<string | undefined, unknown>(
    declared
      .filter(({ path }) => /\.toml$/i.test(path))
      .map((document) => [site.disk.realPath(document.path), document]),
  );
  for (const file of [...files.filter(({ isNamed, path, real }) => isNamed || path === real), ...files]) {
    if (!owners.has(file.real)) owners.set(file.real, file);
  }
  return files
    .filter((file) => owners.get(file.real) === file && isWithinReach(file.path, file.place.folder, sources))
    .flatMap(({ path, name, place }) => site.attempt(path, () => readAgentFile(path, name, place)) ?? []);
}

function isWithinReach(path: string, folder: string | undefined, { trust }: CatalogueSources): boolean {
  return !folder || trust.mayRead(folder, path);
}

function defineGiven({ options, site, trust, customTools }: CatalogueSources): AgentDefinition[] {
  return Object.entries(options.agents ?? {}).map(([name, fields]) => {
    try {
      if (!isJsonObject(fields) || !(fields.description || fields.prompt))
        throw new Error('It needs a description and a prompt.');
      const document = readDeclaration(name, fields, `agents.${name}`, { source: 'flag', dialect: troupe }, site);
      return { ...define(document, customTools, trust), path: null };
    } catch (error) {
      throw new TroupeError('INVALID_AGENT', `agents "${name}": ${messageOf(error)}`, 'agents');
    }
  });
}

/** By source; in a project, then by the nearest folder; in a project or at home, then by dialect. */
function rank(definitions: AgentDefinition[], { sourceOrder = [], site }: CatalogueSources): AgentDefinition[] {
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
