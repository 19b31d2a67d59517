import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { withinProject } from '../../actors/paths.ts';
import { messageOf } from '../../machines/text.ts';
import type { Environment } from '../gateway/connections.ts';
import { type Diagnostic, FileError } from './definition.ts';
import type { Dialect } from './dialects/dialect.ts';
import { troupe } from './dialects/troupe.ts';
import { Disk } from './disk.ts';

/** Where one load of a workspace looks, and what it has found wrong so far. */
export class Site {
  readonly disk = new Disk();
  readonly diagnostics: Diagnostic[] = [];
  /** The repository's root; outside a repository, the working directory. */
  readonly root: string;
  /** From the working directory up to the root. Empty unless discovery is on. */
  readonly projectFolders: string[];
  readonly home: string;

  constructor(
    readonly cwd: string,
    readonly env: Environment,
    readonly discovers: boolean,
  ) {
    const home = resolve(env.HOME || homedir());
    this.home = existsSync(home) ? realpathSync.native(home) : home;
    const ancestors = ancestorsOf(cwd);
    const top = ancestors.findIndex((folder) => existsSync(join(folder, '.git')));
    const folders = ancestors.slice(0, Math.max(top, 0) + 1);
    this.root = folders.at(-1) ?? cwd;
    // What is in the home folder is the user's, even when that is a repository.
    this.projectFolders = discovers ? folders.filter((folder) => folder !== this.home) : [];
  }

  get troupeHome(): string {
    return join(...this.#userBase(troupe, '.troupe'));
  }

  /** A dialect's file or folder in the home folder, if it is there. */
  findOwn(dialect: Dialect, path: string): string | undefined {
    const [base, rest] = this.#userBase(dialect, path);
    return this.discovers ? this.disk.find(base, rest) : undefined;
  }

  /** A stranger's link could bring any of the user's files into a prompt. */
  isOutside(realPath: string): boolean {
    return withinProject(this.root, realPath) === null;
  }

  /** Runs a step that reads `path`. If that fails, only that file is lost, and a diagnostic says why. */
  attempt<T>(path: string, step: () => T): T | undefined {
    try {
      return step();
    } catch (error) {
      const { line, severity, message } =
        error instanceof FileError ? error : new FileError(`It cannot be read: ${messageOf(error)}`);
      this.diagnostics.push({ path, line, severity, message });
      return undefined;
    }
  }

  #userBase({ home }: Dialect, path: string): [string, string] {
    const moved = home && this.env[home.variable];
    if (!moved || !`${path}/`.startsWith(`${home.folder}/`)) return [this.home, path];
    return [resolve(moved), path.slice(home.folder.length + 1)];
  }
}

function ancestorsOf(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...ancestorsOf(dirname(folder))];
}
