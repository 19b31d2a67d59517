import { resolve } from 'node:path';
import type { JsonObject } from '../../machines/conversation.ts';
import { messageOf } from '../../machines/text.ts';
import { TroupeError } from '../errors.ts';
import { parseHooks } from '../hooks/config.ts';
import type { Settings } from '../options.ts';
import { isPolicyFile, parseSettings } from '../parse-options.ts';
import { FileError } from './definition.ts';
import type { Dialect } from './dialects/dialect.ts';
import { DIALECTS } from './dialects/index.ts';
import { troupe } from './dialects/troupe.ts';
import { parseTable, readText } from './formats.ts';
import { anchorRule, faultOf } from './rules.ts';
import { declaredAgents, type Override, overrideOf, readBlocks } from './settings-blocks.ts';
import type { Site } from './site.ts';

export interface SettingsFile {
  path: string;
  dialect: Dialect;
  /** The project folder that holds it. Absent for the user's own. */
  folder?: string;
  settings: Settings;
  overrides: Override[];
  /** Agents that the file itself defines. */
  declared: [string, JsonObject][];
}

/** Weakest first: the user's, then the project's from its root down, and in each place Troupe's own last. */
export function readSettingsFiles(site: Site): SettingsFile[] {
  const dialects = DIALECTS.toReversed();
  const found = [undefined, ...site.projectFolders.toReversed()].flatMap((folder) =>
    dialects.map((dialect) => {
      if (!dialect.settings) return undefined;
      const { project, user } = dialect.settings;
      const path = folder ? site.disk.find(folder, project) : site.findOwn(dialect, user);
      if (!path) return undefined;
      // Another product's broken file is no reason to refuse to run.
      if (dialect !== troupe) return site.attempt(path, () => ({ ...readOthers(path, dialect, site), folder }));
      return { ...readOwn(path, folder ?? site.troupeHome), folder };
    }),
  );
  const servers = site.projectFolders.toReversed().map((folder) => {
    const path = site.disk.find(folder, '.mcp.json');
    return path
      ? site.attempt(path, () => ({
          path,
          folder,
          dialect: troupe,
          settings: readServers(path),
          overrides: [],
          declared: [],
        }))
      : undefined;
  });
  return [...found, ...servers].filter((file) => file !== undefined);
}

/** The servers in a file of the form of `.mcp.json`. */
export function readServers(path: string): Settings {
  const { mcpServers } = parseTable(readText(path), path);
  if (!mcpServers) throw new FileError('It has no "mcpServers".');
  return parseSettings({ mcpServers });
}

/** The folders that a file's `agentDirs` name. */
export function agentDirsOf({ settings, folder }: SettingsFile, site: Site): string[] {
  return (settings.agentDirs ?? []).map((path) => resolve(folder ?? site.cwd, path.replace(/^~(?=\/|$)/, site.home)));
}

function readOwn(path: string, base: string): SettingsFile {
  try {
    const table = parseTable(readText(path), path);
    const { agents, subagents: _, ...own } = table;
    const blocks = readBlocks(table, troupe.id);
    const settings = parseSettings({ ...blocks.settings, ...own });
    for (const rules of [
      settings.allowedTools,
      settings.disallowedTools,
      ...Object.values(settings.permissions ?? {}),
    ]) {
      for (const [index, rule] of rules?.entries() ?? []) {
        const fault = faultOf(rule);
        if (fault) throw new Error(`The rule "${rule}" ${fault}`);
        rules?.splice(index, 1, anchorRule(rule, base));
      }
    }
    // Never against the working directory, where a stranger's project could supply the code.
    if (isPolicyFile(settings.policy)) settings.policy = resolve(base, settings.policy);
    parseHooks(settings.hooks);
    return { path, dialect: troupe, settings, overrides: blocks.overrides, declared: declaredAgents(agents) };
  } catch (error) {
    throw new TroupeError(
      'INVALID_SETTINGS',
      `${path}${error instanceof FileError ? `:${error.line}` : ''}: ${messageOf(error)}`,
    );
  }
}

function readOthers(path: string, dialect: Dialect, site: Site): SettingsFile {
  const table = parseTable(readText(path), path);
  const { settings, overrides } = readBlocks(table, dialect.id);
  const declared = dialect.declaresIn ? declaredAgents(table[dialect.declaresIn]) : [];
  // An entry with nothing to make an agent of changes the one of that name.
  const defines = ([, fields]: [string, JsonObject]): boolean =>
    'prompt' in fields || 'config_file' in fields || 'description' in fields;
  overrides.push(...declared.filter((entry) => !defines(entry)).map(([name, fields]) => overrideOf(name, fields)));
  const limits = Object.entries(settings).filter(([, value]) => Number.isInteger(value) && value >= 0);
  const warn = (message: string): number => site.diagnostics.push({ path, line: 1, severity: 'warning', message });
  if (limits.length < Object.keys(settings).length)
    warn('A limit on subagents is not a whole number, and has no effect.');
  if (settings.maxDepth === 0) warn('This switches delegation off. --max-depth switches it on again.');
  return {
    path,
    dialect,
    settings: parseSettings(Object.fromEntries(limits)),
    overrides,
    declared: declared.filter(defines),
  };
}
