import { hash } from 'node:crypto';
import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { stricterMode } from '../../machines/permissions.ts';
import { DEFAULTS } from '../options.ts';
import { writeWhole } from '../services/files.ts';
import { withoutUndefined } from '../without-undefined.ts';
import type { Traits } from './definition.ts';
import { parseTable, readText } from './formats.ts';
import { scriptsNamedIn } from './scripts.ts';
import type { Site } from './site.ts';

/**
 * Which project folders the user trusts, and with what. Each thing that grants power is trusted by its content, so a
 * branch that changes one has that one held back again, while prompts can be edited freely.
 */
export class Trust {
  /** Every grant that the project has asked for, in words. */
  readonly asked = new Set<string>();
  /** Those that it did not get. */
  readonly heldBack = new Set<string>();
  readonly #site: Site;
  readonly #path: string;
  /** For this load alone: everything, or the grants with these digests. */
  readonly #given: boolean | string[];
  readonly #stored: Record<string, unknown>;
  readonly #digests = new Map<string, Set<string>>();
  /** By folder, the digests that are stored for it or given. */
  readonly #accepted = new Map<string, Set<unknown>>();

  constructor(site: Site, given: boolean | string[]) {
    this.#path = join(site.troupeHome, 'trusted.json');
    this.#site = site;
    this.#given = given;
    const exists = site.discovers && site.disk.stat(this.#path);
    this.#stored = (exists && site.attempt(this.#path, () => parseTable(readText(this.#path), this.#path))) || {};
    for (const folder of site.projectFolders) this.#digests.set(folder, new Set());
  }

  trusts(folder: string): boolean {
    return this.#given !== false || Array.isArray(this.#stored[folder]);
  }

  /** The digests of all that `trust` has granted to this load. */
  get granted(): string[] {
    return this.#given === true ? [...this.#digests.values()].flatMap((digests) => [...digests]) : this.#given || [];
  }

  /** Whether the user has trusted exactly this content in this folder. */
  allows(folder: string, what: string, content: unknown, shown: unknown = content): boolean {
    // A hook is only as trustworthy as the script that it runs.
    const scripts = scriptsNamedIn(content, folder, this.#site).map((path) => hash('sha256', readFileSync(path)));
    const digest = hash('sha256', JSON.stringify([what, content, ...scripts]), 'base64');
    this.asked.add(shown ? `${what}: ${JSON.stringify(shown)}` : what);
    this.#digests.set(folder, (this.#digests.get(folder) ?? new Set<string>()).add(digest));
    return this.#given === true || this.#acceptedIn(folder).has(digest);
  }

  /** A file outside the project, reached by a link or a path, could be any of the user's. Each one is a grant. */
  mayRead(folder: string, path: string): boolean {
    const real = this.#site.disk.realPath(path);
    if (!real || !this.#site.isOutside(real)) return real !== undefined;
    const what = `the file ${real}, outside the project`;
    if (this.allows(folder, what, null)) return true;
    this.heldBack.add(what);
    return false;
  }

  /** Trusts the project as it was loaded, or takes all trust in it back. */
  save(isTrusted: boolean): void {
    const changed = [...this.#digests].map(([folder, digests]) => [folder, isTrusted ? [...digests] : undefined]);
    const draft = `${this.#path}.${process.pid}`;
    writeWhole(draft, JSON.stringify({ ...this.#stored, ...Object.fromEntries(changed) }, null, 2), 0o600);
    renameSync(draft, this.#path);
  }

  #acceptedIn(folder: string): Set<unknown> {
    const accepted =
      this.#accepted.get(folder) ?? new Set([this.#stored[folder], this.#given].filter(Array.isArray).flat());
    this.#accepted.set(folder, accepted);
    return accepted;
  }
}

/** The traits that do more than prompt and restrict. */
export function powersOf(traits: Traits): Traits {
  const { hooks, mcpServers, remote, memory, model, permissionMode = 'plan', maxTurns = 0, timeoutMs = 0 } = traits;
  const powers: Traits = {
    hooks,
    mcpServers,
    remote,
    memory,
    allowSubagentCommunication: traits.allowSubagentCommunication || undefined,
    model: model?.some((hint) => /[/:]/.test(hint)) ? model : undefined,
    permissionMode: stricterMode(permissionMode, 'default') === permissionMode ? undefined : permissionMode,
    maxTurns: maxTurns > DEFAULTS.maxTurns ? maxTurns : undefined,
    timeoutMs: timeoutMs > DEFAULTS.subagentTimeoutMs ? timeoutMs : undefined,
  };
  return withoutUndefined(powers);
}

/** A mode and a model stay, since an untrusted agent gets only a stricter mode and the user's own provider. */
export function withoutPowers<T extends Traits>(traits: T): T {
  const { maxTurns, timeoutMs, memory, remote } = traits;
  return {
    ...traits,
    hooks: undefined,
    mcpServers: undefined,
    remote: undefined,
    allowSubagentCommunication: undefined,
    memory: memory === 'user' ? undefined : memory,
    maxTurns: maxTurns && Math.min(maxTurns, DEFAULTS.maxTurns),
    timeoutMs: timeoutMs && Math.min(timeoutMs, DEFAULTS.subagentTimeoutMs),
    ...(remote && { enabled: false }),
  };
}
