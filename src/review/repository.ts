import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { TroupeError, type WorkspaceOptions } from '../index.ts';

export type Environment = NonNullable<WorkspaceOptions['env']>;

/** Git needs no keys, and a hook's GIT_DIR or GIT_INDEX_FILE would point it somewhere else. */
const FOR_GIT = /^(?:PATH|HOME|XDG_CONFIG_HOME|SUDO_UID|GIT_(?:CONFIG\w*|EXEC_PATH|CEILING_DIRECTORIES))$/;
/** The last keeps files that are too large to review out of a patch. */
const SETTINGS = ['core.quotePath=false', 'core.fsmonitor=false', 'core.bigFileThreshold=2m'];
const OPTIONS = ['--no-optional-locks', ...SETTINGS.flatMap((setting) => ['-c', setting])];
const MAX_OUTPUT_CHARACTERS = 100_000_000;

/** A working tree, as git sees it. Nothing here writes to it. */
export class Repository {
  readonly root: string;
  readonly #env: Environment;
  /** A plain folder gets an empty repository elsewhere, so that its ignore and attribute files count all the same. */
  readonly #standIn: string | undefined;

  /** The repository that holds `folder`; if there is none, the plain folder `otherwise`. Close it after use. */
  static async open(folder: string, otherwise: string, env: Environment): Promise<Repository> {
    const own = { ...Object.fromEntries(Object.entries(env).filter(([name]) => FOR_GIT.test(name))), LC_ALL: 'C' };
    try {
      const top = await new Repository(folder, own).git(['rev-parse', '--show-toplevel']);
      return new Repository(realpathSync.native(top), own);
    } catch (error) {
      if (!/not a git repository/.test(String(error))) throw error;
      const standIn = mkdtempSync(join(tmpdir(), 'troupe-review-'));
      const plain = new Repository(otherwise, { ...own, GIT_DIR: standIn, GIT_WORK_TREE: otherwise }, standIn);
      await plain.git(['init', '--quiet']);
      return plain;
    }
  }

  private constructor(root: string, env: Environment, standIn?: string) {
    [this.root, this.#env, this.#standIn] = [root, env, standIn];
  }

  get isPlainFolder(): boolean {
    return this.#standIn !== undefined;
  }

  /** Rejects with git's own words. */
  async git(args: string[], input = ''): Promise<string> {
    const { stdout, stderr, failed, code, isMaxBuffer } = await execa('git', [...OPTIONS, ...args], {
      cwd: this.root,
      env: this.#env,
      extendEnv: false,
      input,
      maxBuffer: MAX_OUTPUT_CHARACTERS,
      reject: false,
    });
    if (!failed) return stdout;
    if (code === 'ENOENT') throw refusal('A review needs git, which is not on the PATH.');
    if (isMaxBuffer) throw refusal(`git ${args[0]} gave over 100 MB. Use a nearer base, or name paths without --diff.`);
    throw refusal(`git ${args[0]} failed in ${this.root}: ${stderr.replace(/\s+/g, ' ')}`);
  }

  /** For a question to which git says no by failing. */
  ask(...args: string[]): Promise<string | undefined> {
    return this.git(args).catch(() => undefined);
  }

  /** For a command whose output is separated by NULs. */
  async list(args: string[], input?: string): Promise<string[]> {
    const [command = '', ...rest] = args;
    return (await this.git([command, '-z', ...rest], input)).split('\0').slice(0, -1);
  }

  close(): void {
    if (this.#standIn) rmSync(this.#standIn, { recursive: true, force: true });
  }
}

export function refusal(message: string): TroupeError {
  return new TroupeError('INVALID_TASK', message);
}
