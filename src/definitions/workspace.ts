import { realpathSync, statSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { clip, didYouMean, messageOf } from '../../machines/text.ts';
import { TroupeError } from '../errors.ts';
import { unknownEventsIn } from '../hooks/config.ts';
import type { Settings, WorkspaceOptions } from '../options.ts';
import { settingsIn } from '../parse-options.ts';
import { BUILT_IN_ALIASES } from './built-in.ts';
import { controlPathsOf } from './control-paths.ts';
import { callableName } from './define.ts';
import type { AgentDefinition, Diagnostic } from './definition.ts';
import { readText } from './formats.ts';
import { loadAgents } from './load-agents.ts';
import { combine, mergeSettings } from './merge-settings.ts';
import { readServers, readSettingsFiles } from './settings-files.ts';
import { Site } from './site.ts';
import { loadSkills, type Skill } from './skills.ts';
import { Trust } from './trust.ts';

const MAX_INSTRUCTION_CHARACTERS = 32_000;

/** The settings, agents and skills that apply in a folder, as they were when it was loaded. */
export class Workspace {
  readonly site: Site;
  readonly trust: Trust;
  /** The files' settings, under the options that were given. */
  readonly settings: Settings;
  /** Strongest first, shadowed and disabled ones included. */
  readonly agents: AgentDefinition[];
  readonly skills: ReadonlyMap<string, Skill>;
  /** The project's AGENTS.md files, from its root down. */
  readonly instructions: string[];
  /** Agent files and hooks' scripts that lie outside the usual folders. */
  readonly controlPaths: string[];
  readonly #byName = new Map<string, AgentDefinition>();

  constructor(options: WorkspaceOptions, customTools: string[] = []) {
    const { cwd = process.cwd(), env = process.env, discover = false, pluginDirs = [] } = options;
    if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
      throw new TroupeError('INVALID_OPTION', `cwd must be a folder, and ${cwd} is not one.`, 'cwd');
    }
    const site = new Site(realpathSync.native(cwd), env, discover);
    const trust = new Trust(site, options.trust ?? false);
    const settingsFiles = readSettingsFiles(site);
    for (const { path, settings } of [...settingsFiles, { path: 'hooks', settings: settingsIn(options) }])
      for (const message of unknownEventsIn(settings.hooks))
        site.diagnostics.push({ path, line: 0, severity: 'warning', message });
    const fromEnv = discover && env.TROUPE_MODEL ? { model: env.TROUPE_MODEL } : {};
    this.site = site;
    this.trust = trust;
    this.settings = (options.mcpConfig ?? []).reduce(
      (settings, path) => combine(settings, serversIn(resolve(site.cwd, path))),
      mergeSettings(settingsFiles, { ...fromEnv, ...settingsIn(options) }, trust),
    );
    this.agents = loadAgents({
      site,
      trust,
      options,
      settingsFiles,
      customTools,
      sourceOrder: this.settings.sourceOrder,
    });
    this.skills = loadSkills(site, trust, pluginDirs);
    this.instructions = readInstructions(site, trust);
    this.controlPaths = controlPathsOf(this, options, settingsFiles);
    const winners = this.agents.filter(({ shadowed }) => !shadowed);
    for (const agent of winners) if (agent.label) this.#byName.set(callableName(agent.label).toLowerCase(), agent);
    for (const agent of winners) this.#byName.set(agent.name.toLowerCase(), agent);
  }

  /** Every problem found, and one line for all that is held back. */
  get diagnostics(): Diagnostic[] {
    const held = [...this.trust.heldBack];
    if (held.length === 0) return this.site.diagnostics;
    const list = `${held.slice(0, 4).join('; ')}${held.length > 4 ? `; and ${held.length - 4} more` : ''}`;
    const message = `Held back until this project is trusted as it now is: ${list}. Run "troupe trust", or pass --trust.`;
    return [{ path: this.site.root, line: 0, severity: 'warning', message }, ...this.site.diagnostics];
  }

  /** The winner of a name, in any letter case. A label, a `plugin:name` and other products' built-in names work too. */
  lookUp(name: string): AgentDefinition | undefined {
    const keys = [name, name.replace(/^[\w-]+:/, '')].map((each) => callableName(each).toLowerCase());
    const key = keys.find((each) => this.#byName.has(each)) ?? BUILT_IN_ALIASES.get(name.toLowerCase());
    return this.#byName.get(key ?? '');
  }

  /** The definition that the user asked for. A weaker one never stands in for a broken file. */
  require(name: string): AgentDefinition {
    const agent = this.lookUp(name);
    const isNamed = (path: string): boolean =>
      [basename(path).replace(/(?:\.agent)?\.\w+$/, ''), basename(path) === 'agent.md' && basename(dirname(path))].some(
        (stem) => stem && stem.toLowerCase() === name.toLowerCase(),
      );
    const broken = this.site.diagnostics.find(({ severity, path }) => severity === 'error' && isNamed(path));
    const isReplaced = agent && (agent.source === 'built-in' || agent.source === 'user' || agent.source === 'plugin');
    if (broken && (!agent || (isReplaced && agent.path !== broken.path))) {
      throw new TroupeError('INVALID_AGENT', `${broken.path}:${broken.line}: ${broken.message}`);
    }
    if (agent) return agent;
    const names = [...new Set(this.#byName.values())].map((known) => known.name);
    const choices = `${names.slice(0, 12).join(', ')}${names.length > 12 ? ', …' : ''}`;
    throw new TroupeError(
      'UNKNOWN_AGENT',
      `Unknown agent "${name}".${didYouMean(name, names)} Use one of: ${choices}.`,
    );
  }
}

function readInstructions(site: Site, trust: Trust): string[] {
  return site.projectFolders.toReversed().flatMap((folder) => {
    const path = site.disk.find(folder, 'AGENTS.md');
    const text = path && trust.mayRead(folder, path) && site.attempt(path, () => readText(path).trim());
    return text ? [clip(text, MAX_INSTRUCTION_CHARACTERS)] : [];
  });
}

function serversIn(path: string): Settings {
  try {
    return readServers(path);
  } catch (error) {
    throw new TroupeError('INVALID_OPTION', `mcpConfig ${path}: ${messageOf(error)}`, 'mcpConfig');
  }
}
