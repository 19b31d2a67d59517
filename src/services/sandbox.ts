import { readdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { withinProject } from '../../actors/paths.ts';
import type { AgentSpec } from '../../machines/protocol.ts';
import type { Scope } from '../../machines/tool-filters.ts';
import type { Environment } from '../gateway/connections.ts';
import type { BanSearch } from './banned-paths.ts';
import { createGit } from './git.ts';
import { bashCommand, runProcess } from './processes.ts';
import { type Banned, pathsOf, SANDBOX_PROGRAM } from './sandbox-programs.ts';
import { prelude } from './shell-prelude.ts';

/** Where an agent's shell runs. */
export interface ShellPlace extends Pick<AgentSpec, 'cwd' | 'scopeRoot' | 'worktree' | 'readBans' | 'ownFolders'> {
  /** The top of the repository or worktree. */
  root: string;
  home: string;
}

const NOTHING: Banned = { files: [], folders: [] };
const PROBE_TIMEOUT_MS = 60_000;
const MAX_NEIGHBOURS = 5000;
/** What git and ripgrep need of the folders above the project. */
const NEEDED_FROM_ABOVE = /\/\.(?:git|gitignore|gitattributes|ignore)$/;

/** Holds commands to what their agents may reach, with the system's sandbox where that works. */
export class Sandbox {
  readonly #env: Environment;
  readonly #waitingSearches = new Map<string, Promise<Banned>>();
  #lastSearch: Promise<unknown> = Promise.resolve();
  #works: Promise<boolean> | undefined;

  constructor(env: Environment, isWanted: boolean) {
    // Not the user's whole environment, which is full of other secrets. Git would otherwise refresh its index.
    this.#env = { PATH: env.PATH, LANG: env.LANG, GIT_OPTIONAL_LOCKS: '0', GIT_PAGER: 'cat', HOME: '/nonexistent' };
    // Inside, the project is a mount of its own, and .git may lie above it.
    this.#env.GIT_DISCOVERY_ACROSS_FILESYSTEM = '1';
    if (!isWanted) this.#works = Promise.resolve(false);
  }

  /** Being installed is not enough: containers often forbid what it needs. */
  works(): Promise<boolean> {
    const view = { cwd: '/usr', root: '/nonexistent', home: '/nonexistent', shown: [], hidden: NOTHING };
    this.#works ??= runProcess([...SANDBOX_PROGRAM.readOnly(view), 'true'], {
      cwd: '/',
      env: this.#env,
      timeoutMs: PROBE_TIMEOUT_MS,
    }).then(
      ({ exitCode }) => exitCode === 0,
      () => false,
    );
    return this.#works;
  }

  /** A read-only agent's command. It sees the files that `Read` gives without asking. */
  async confine(command: string, place: ShellPlace): Promise<{ argv: string[]; env: Environment }> {
    const { cwd, home, worktree, readBans, ownFolders } = place;
    const { rgPath } = await import('@vscode/ripgrep');
    const [root, project, tools] = [rootOf(place), worktree?.root ?? cwd, dirname(rgPath)];
    const env = { ...this.#env, PATH: `${this.#env.PATH}:${tools}` };
    const [isSandboxed, hidden] = await Promise.all([this.works(), this.#find(place, project, readBans, true)]);
    const neighbours = neighboursOf(project, place.root);
    if (neighbours.length > MAX_NEIGHBOURS)
      throw new Error(
        `The folders above the project hold over ${MAX_NEIGHBOURS} entries to hide from git. Use Read and Grep.`,
      );
    const leftOut = [...pathsOf(hidden), ...neighbours.map(({ path }) => path)];
    const script = [...bashCommand(`${prelude(isSandboxed)}\n${command}`), 'bash', ...leftOut];
    if (!isSandboxed) return { argv: script, env };
    const needed = neighbours
      .filter(({ path, isLink }) => NEEDED_FROM_ABOVE.test(path) && !isLink && withinProject(root, path))
      .map(({ path }) => path);
    const shown = [project, ...needed, ...(await this.#gitFolderOf(root)), ...ownFolders.read, tools];
    return { argv: [...SANDBOX_PROGRAM.readOnly({ cwd, root, home, shown, hidden }), ...script], env };
  }

  /** Any other agent's command. It has the user's rights, less the paths that deny rules name. */
  async fence(command: string, place: ShellPlace, editBans: Scope[]): Promise<string[]> {
    const [argv, denials] = [bashCommand(command), [place.readBans, editBans].map(denialsIn)];
    if (denials.flat().length === 0 || !(await this.works())) return argv;
    const [unreadable = NOTHING, unwritable = NOTHING] = await Promise.all(
      denials.map((bans) => this.#find(place, rootOf(place), bans, false)),
    );
    if ([unreadable, unwritable].flatMap(pathsOf).length === 0) return argv;
    return [...SANDBOX_PROGRAM.fenced({ unreadable, unwritable }), ...argv];
  }

  /** Commands share a search that has yet to begin. One that has begun could miss a file that was just made. */
  #find({ cwd, scopeRoot, worktree }: ShellPlace, top: string, bans: Scope[], withSecrets: boolean): Promise<Banned> {
    const search: BanSearch = { cwd, scopeRoot, worktree, top, bans, withSecrets };
    const key = JSON.stringify(search);
    const waiting = this.#waitingSearches.get(key);
    if (waiting) return waiting;
    const result = this.#lastSearch.then(async () => {
      const { findBanned } = await import('./banned-paths.ts');
      this.#waitingSearches.delete(key);
      return findBanned(search);
    });
    this.#waitingSearches.set(key, result);
    this.#lastSearch = result.catch(() => undefined);
    return result;
  }

  /** A linked worktree or a submodule keeps its history elsewhere. */
  async #gitFolderOf(root: string): Promise<string[]> {
    if (!statSync(join(root, '.git'), { throwIfNoEntry: false })?.isFile()) return [];
    return createGit(this.#env)(root, 'rev-parse', '--path-format=absolute', '--git-common-dir').then(
      (folder) => [folder],
      () => [],
    );
  }
}

/** A repository of dot-files would make all of the home folder a project. */
function rootOf({ root, home, cwd }: ShellPlace): string {
  return withinProject(root, home) === null ? root : cwd;
}

/** The rest of the repository: what lies beside `folder`, and beside each folder above it. */
function neighboursOf(folder: string, root: string): { path: string; isLink: boolean }[] {
  if (!withinProject(root, folder)) return [];
  const above = dirname(folder);
  return readdirSync(above, { withFileTypes: true })
    .map((entry) => ({ path: join(above, entry.name), isLink: entry.isSymbolicLink() }))
    .filter(({ path }) => path !== folder)
    .concat(neighboursOf(above, root));
}

/** An ask rule does not bind a command, which has been asked about or allowed as a whole. */
function denialsIn(bans: Scope[]): Scope[] {
  return bans
    .filter(({ exceptions }) => exceptions.some(({ verdict }) => verdict === 'deny'))
    .map(({ otherwise, exceptions }) => ({
      otherwise,
      exceptions: exceptions.map(({ specifier, verdict }) => ({
        specifier,
        verdict: verdict === 'ask' ? 'allow' : verdict,
      })),
    }));
}
