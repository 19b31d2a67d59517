import { existsSync, rmSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { locate } from '../../actors/paths.ts';
import { messageOf } from '../../machines/text.ts';
import { readingRule } from '../engine/equipment.ts';
import { agentsFreeToStart } from '../engine/offers.ts';
import { TroupeError } from '../errors.ts';
import type { Settings, WorkspaceOptions } from '../options.ts';
import { parseWorkspaceOptions } from '../parse-options.ts';
import { writeWhole } from '../services/files.ts';
import { readAgentFile, readDeclaration } from './agent-file.ts';
import { callableName, define } from './define.ts';
import { type AgentDefinition, type AgentFields, type Diagnostic, FileError } from './definition.ts';
import { DIALECTS } from './dialects/index.ts';
import { troupe } from './dialects/troupe.ts';
import { lossesOf, render } from './export.ts';
import { jsonc, readText } from './formats.ts';
import { memoryOf } from './memory.ts';
import { type AgentDetails, type AgentSummary, detailsOf, summarise } from './summary.ts';
import { Workspace } from './workspace.ts';

export type Scope = 'project' | 'user';

export interface Written {
  path: string;
  /** What did not carry over as it was written. */
  notes: string[];
}

/** Reads the agents that apply in a folder, and changes them on disk. Misuse throws a `TroupeError`. */
export function openAgents(options: WorkspaceOptions = {}): AgentStore {
  return new AgentStore(parseWorkspaceOptions({ discover: true, ...options }));
}

/** It shows the files as they were when it was opened. */
export class AgentStore {
  readonly #workspace: Workspace;

  constructor(options: WorkspaceOptions) {
    this.#workspace = new Workspace(options);
  }

  get diagnostics(): Diagnostic[] {
    return this.#workspace.diagnostics;
  }

  /** The options that it was given, over the settings that it found. */
  get settings(): Readonly<Settings> {
    return this.#workspace.settings;
  }

  /** The texts on disk that can join an agent's own prompt: AGENTS.md files, skills and its memory. */
  additionsTo(name: string): string[] {
    const { instructions, skills, site } = this.#workspace;
    const definition = this.#workspace.require(name);
    const memory = site.attempt(definition.path ?? name, () => memoryOf(definition, site));
    const preloaded = definition.skills ? [...skills.values()].map(({ text }) => text) : [];
    return [...instructions, ...preloaded, ...(memory ? [memory.text] : [])];
  }

  /** Strongest source first. */
  list(): AgentSummary[] {
    return this.#workspace.agents.map(summarise);
  }

  /** Those that a model may start without asking: enabled, meant as subagents, and under no deny or ask rule. */
  offered(): AgentSummary[] {
    return agentsFreeToStart(this.#workspace).map(summarise);
  }

  /** Tells whether a file, by its absolute path, is under no deny or ask rule for `Read`. */
  readingRule(): Promise<(path: string) => boolean> {
    return readingRule(this.#workspace);
  }

  show(name: string): AgentDetails {
    return detailsOf(this.#workspace.require(name));
  }

  /** The agent as one Markdown file in Troupe's own dialect. What is held back is left out. */
  export(name: string, newName?: string): string {
    return render(this.#workspace.require(name), newName);
  }

  /** None of these overwrites a file. */
  create(name: string, fields: AgentFields, scope: Scope): Written {
    const { site, trust } = this.#workspace;
    const definition = define(
      readDeclaration(name, fields, name, { source: 'flag', dialect: troupe }, site),
      [],
      trust,
    );
    const [fault] = definition.diagnostics;
    if (fault) throw new TroupeError('INVALID_AGENT', fault.message);
    return this.#write(definition, name, scope);
  }

  /** Where a new agent would be written. Throws if the name is unfit, or the file exists. */
  pathFor(name: string, scope: Scope): string {
    if (!name || callableName(name) !== name || /^(?:_|readme$)/i.test(basename(name))) {
      throw new TroupeError('INVALID_AGENT', `"${name}" is no name for an agent. Use letters, digits, "-" and "_".`);
    }
    const path = join(this.#folderOf(scope), 'agents', `${name}.md`);
    if (existsSync(path)) throw new TroupeError('INVALID_AGENT', `${path} exists. Remove it, or pick another name.`);
    return path;
  }

  copy(name: string, newName: string, scope: Scope): Written {
    return this.#write(this.#workspace.require(name), newName, scope);
  }

  import(file: string, scope: Scope, newName?: string): Written {
    const { site, trust } = this.#workspace;
    const path = resolve(site.cwd, file);
    const home = DIALECTS.find(({ projectPlaces, userPlaces }) =>
      [...projectPlaces, ...userPlaces].some((place) => path.includes(`/${place}/`)),
    );
    const place = {
      source: 'flag',
      path,
      dialect: home ?? troupe,
      isShared: !home || path.includes('/.agents/'),
    } as const;
    let definition: AgentDefinition;
    try {
      const [document, another] = readAgentFile(path, basename(path), place);
      if (!document || another) throw new FileError('It must define exactly one agent.');
      definition = define({ ...document, source: scope }, [], trust);
    } catch (error) {
      throw new TroupeError(
        'INVALID_AGENT',
        `${path}:${error instanceof FileError ? error.line : 1}: ${messageOf(error)}`,
      );
    }
    return this.#write(definition, newName ?? definition.name, scope);
  }

  remove(name: string): string {
    const { path, source, isDeclared } = this.#workspace.require(name);
    const isShared = this.#workspace.agents.filter((agent) => agent.path === path).length > 1;
    if (!path || (source !== 'project' && source !== 'user') || isShared || isDeclared) {
      throw new TroupeError(
        'INVALID_AGENT',
        `"${name}" is not a project's or user's file of its own. Disable it instead.`,
      );
    }
    rmSync(path);
    return path;
  }

  /** Writes an override to Troupe's settings: by default, the project's for its own agents and else the user's. */
  setEnabled(name: string, enabled: boolean, scope?: Scope): string {
    const definition = this.#workspace.require(name);
    if (definition.source === 'managed')
      throw new TroupeError('INVALID_AGENT', `"${name}" is managed, and cannot be changed.`);
    const chosen = scope ?? (definition.source === 'project' ? 'project' : 'user');
    const path = join(this.#folderOf(chosen), 'settings.json');
    // Undoing an override takes it out, since one that switches an agent on needs trust.
    const undoes = enabled && (definition.enabled !== false || definition.origins.enabled === path);
    if (undoes && definition.enabled !== false) return path;
    return this.#set(['agents', 'overrides', definition.name, 'enabled'], undoes ? undefined : enabled, chosen);
  }

  /** Makes it the model in the user's settings, and returns their path. */
  setModel(model: string): string {
    return this.#set(['model'], model, 'user');
  }

  /** `isTrusted` means as it now is, with nothing held back. `grants` is what trust grants there. */
  get project(): { root: string; isTrusted: boolean; grants: string[] } {
    const { trust, site } = this.#workspace;
    const isTrusted = site.projectFolders.every((folder) => trust.trusts(folder)) && trust.heldBack.size === 0;
    return { root: site.root, isTrusted, grants: [...trust.asked] };
  }

  /** Trusts the project as it now is, or stops trusting it. Returns its root, and what trust grants there. */
  setTrusted(isTrusted: boolean): { root: string; grants: string[] } {
    const { trust, site } = this.#workspace;
    trust.save(isTrusted);
    return { root: site.root, grants: [...trust.asked] };
  }

  /** Changes one setting, and keeps the file's comments. */
  #set(key: string[], value: unknown, scope: Scope): string {
    const path = join(this.#folderOf(scope), 'settings.json');
    const text = (existsSync(path) && readText(path).trim()) || '{}';
    const edits = jsonc().modify(text, key, value, { formattingOptions: { insertSpaces: true, tabSize: 2 } });
    this.#save(path, `${jsonc().applyEdits(text, edits)}\n`, scope);
    return path;
  }

  #write(definition: AgentDefinition, name: string, scope: Scope): Written {
    const path = this.pathFor(name, scope);
    this.#save(path, render(definition, name), scope);
    return { path, notes: lossesOf(definition) };
  }

  #save(path: string, text: string, scope: Scope): void {
    if (scope === 'project' && locate(this.#workspace.site.root, path).inProject === null) {
      throw new TroupeError('INVALID_AGENT', `${path} is a link out of the project. Use --scope user.`);
    }
    writeWhole(path, text);
  }

  #folderOf(scope: Scope): string {
    const { site } = this.#workspace;
    return scope === 'user' ? site.troupeHome : join(site.root, '.troupe');
  }
}
