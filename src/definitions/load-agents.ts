import { basename, join } from 'node:path';
import { isJsonObject } from '../../machines/conversation.ts';
import { messageOf } from '../../machines/text.ts';
import { TroupeError } from '../errors.ts';
import type { WorkspaceOptions } from '../options.ts';
import { type Document, isAgentFile, readAgentFile, readDeclaration } from './agent-file.ts';
import { builtInAgents } from './built-in.ts';
import { define } from './define.ts';
import type { AgentDefinition, Source } from './definition.ts';
import { troupe } from './dialects/troupe.ts';
import { applyOverrides } from './overrides.ts';
import { findPlaces, type Place } from './places.ts';
import { byPrecedence } from './precedence.ts';
import type { SettingsFile } from './settings-files.ts';
import type { Site } from './site.ts';
import type { Trust } from './trust.ts';

interface AgentSources {
  site: Site;
  trust: Trust;
  options: WorkspaceOptions;
  settingsFiles: SettingsFile[];
  sourceOrder: Source[] | undefined;
  customTools: string[];
}

/** Every definition, strongest first, with the losers of each name marked as shadowed. */
export function loadAgents(sources: AgentSources): AgentDefinition[] {
  const { site, trust, options, settingsFiles, sourceOrder, customTools } = sources;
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
  const all = [...defineGiven(sources), ...found, ...builtInAgents()];
  const definitions = byPrecedence(all, site, trust, sourceOrder);
  applyOverrides(definitions, settingsFiles, customTools, site, trust);
  for (const { name, heldBack, shadowed, diagnostics } of definitions) {
    site.diagnostics.push(...diagnostics);
    if (!shadowed && heldBack.length > 0) trust.heldBack.add(`${name} (${heldBack.join(', ')})`);
  }
  return definitions;
}

/** A file that several places lead to is read once, in the place where it really is if that is one of them. */
function readPlaces(places: Place[], declared: Document[], sources: AgentSources): Document[] {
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

function isWithinReach(path: string, folder: string | undefined, { trust }: AgentSources): boolean {
  return !folder || trust.mayRead(folder, path);
}

function defineGiven({ options, site, trust, customTools }: AgentSources): AgentDefinition[] {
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
