import { existsSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { isJsonObject } from '../../machines/conversation.ts';
import { didYouMean, messageOf } from '../../machines/text.ts';
import { TroupeError } from '../errors.ts';
import { BUILT_IN_AGENTS } from './built-in.ts';
import type { AgentDefinition, Diagnostic } from './definition.ts';
import { parseFields } from './fields.ts';
import type { AgentFile } from './markdown.ts';
import { readText } from './read-text.ts';

export interface AgentFolder {
  path: string;
  source: 'user' | 'project';
}

/** The definitions that an engine knows. Of two with one name, the later wins. Names match in any letter case. */
export class Catalogue {
  readonly diagnostics: Diagnostic[] = [];
  readonly #definitions = new Map<string, AgentDefinition>();
  readonly #broken = new Map<string, Diagnostic>();
  readonly #knownTools: string[];

  constructor(knownTools: string[]) {
    this.#knownTools = knownTools;
    for (const definition of BUILT_IN_AGENTS) this.#add(definition);
  }

  get definitions(): AgentDefinition[] {
    return [...this.#definitions.values()];
  }

  /** The definition for a model's `Agent` call. */
  find(name: string): AgentDefinition {
    const definition = this.#definitions.get(name.toLowerCase());
    if (definition) return definition;
    const names = this.definitions.map((known) => known.name);
    const choices = `${names.slice(0, 20).join(', ')}${names.length > 20 ? ', …' : ''}`;
    throw new TroupeError(
      'UNKNOWN_AGENT',
      `Unknown agent "${name}".${didYouMean(name, names)} Use one of: ${choices}.`,
    );
  }

  /** The definition that the user asked for. A weaker one never stands in for a broken file. */
  require(name: string): AgentDefinition {
    const broken = this.#broken.get(name.toLowerCase());
    if (broken) throw new TroupeError('INVALID_AGENT', `${broken.path}:${broken.line}: ${broken.message}`);
    return this.find(name);
  }

  async addFolder({ path: folder, source }: AgentFolder): Promise<void> {
    for (const path of this.#listFiles(folder)) {
      // Loaded late, so that a project without agent files does not pay for a YAML parser.
      const { parseAgentFile } = await import('./markdown.ts');
      try {
        this.#addFile(path, parseAgentFile(readText(path), path, source, this.#knownTools));
      } catch (error) {
        this.#addFile(path, { diagnostics: [unreadable(path, error)] });
      }
    }
  }

  addInline(name: string, fields: unknown): void {
    const parsed = parseFields({ ...(isJsonObject(fields) ? fields : {}), name }, 'flag', this.#knownTools);
    if ('error' in parsed)
      throw new TroupeError('INVALID_AGENT', `agents "${name}": ${parsed.error.message}`, 'agents');
    for (const { message } of parsed.warnings) {
      this.diagnostics.push({ path: `agents.${name}`, line: 1, severity: 'warning', message });
    }
    this.#add(parsed.definition);
  }

  #listFiles(folder: string): string[] {
    try {
      const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];
      const agentFiles = names.filter((name) => /\.md$/i.test(name) && !/^(?:readme\.md$|\.)/i.test(basename(name)));
      return agentFiles.sort().map((name) => join(folder, name));
    } catch (error) {
      this.diagnostics.push(unreadable(folder, error));
      return [];
    }
  }

  #addFile(path: string, { definition, name, diagnostics }: AgentFile): void {
    this.diagnostics.push(...diagnostics);
    if (definition) this.#add(definition);
    else if (diagnostics[0]) this.#broken.set((name || basename(path).slice(0, -3)).toLowerCase(), diagnostics[0]);
  }

  #add(definition: AgentDefinition): void {
    this.#definitions.set(definition.name.toLowerCase(), definition);
    this.#broken.delete(definition.name.toLowerCase());
  }
}

function unreadable(path: string, error: unknown): Diagnostic {
  return { path, line: 1, severity: 'error', message: `Cannot be read. ${messageOf(error)}` };
}
