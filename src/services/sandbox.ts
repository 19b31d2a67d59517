import { existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { withinProject } from '../../actors/paths.ts';
import { isSecret, SECRET_NAMES } from '../../machines/sensitive-paths.ts';
import type { Environment } from '../gateway/connections.ts';
import { createGit } from './git.ts';
import { bashCommand, ripgrepPath, runProcess } from './processes.ts';
import { prelude } from './shell-prelude.ts';

/** What a read-only shell may see. */
export interface View {
  cwd: string;
  /** The top of the repository or worktree. */
  root: string;
  /** Others, such as skills. */
  folders: string[];
  home: string;
  /** Picks out files to hide, besides secrets. */
  isBanned?: (path: string) => boolean;
}

export interface Confined {
  argv: string[];
  env: Environment;
}

const SYSTEM = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/opt', '/nix/store'];
const FROM_ETC = ['alternatives', 'passwd', 'group', 'ld.so.cache', 'localtime', 'nsswitch.conf'].map(
  (name) => `/etc/${name}`,
);
const MAX_HIDDEN_FILES = 500;
const SCAN = { timeoutMs: 60_000 };

/** Runs the commands of read-only agents: under bubblewrap or sandbox-exec where one works, and else with their edges taken off. */
export class Sandbox {
  readonly #env: Environment;
  #works: Promise<boolean> | undefined;

  constructor(env: Environment, isWanted: boolean) {
    // Not the user's whole environment, which is full of other secrets. Git would otherwise refresh its index.
    this.#env = { PATH: env.PATH, LANG: env.LANG, GIT_OPTIONAL_LOCKS: '0', GIT_PAGER: 'cat', HOME: '/nonexistent' };
    if (!isWanted) this.#works = Promise.resolve(false);
  }

  /** Being installed is not enough: containers often forbid what it needs. */
  works(): Promise<boolean> {
    const probe = wrap(['true'], { cwd: '/usr', root: '/usr', folders: [], home: '/nonexistent' }, []);
    this.#works ??= runProcess(probe, { ...SCAN, cwd: '/', env: this.#env }).then(
      ({ exitCode }) => exitCode === 0,
      () => false,
    );
    return this.#works;
  }

  async confine(command: string, view: View): Promise<Confined> {
    const ripgrep = await ripgrepPath();
    const env = { ...this.#env, PATH: `${this.#env.PATH}:${dirname(ripgrep)}` };
    // A repository of dot-files makes all of the home folder a project.
    const root = withinProject(view.root, view.home) === null ? view.root : view.cwd;
    const hidden = await this.#filesToHide(root, view, ripgrep);
    const isSandboxed = await this.works();
    const script = bashCommand(`${prelude(view.cwd, hidden, isSandboxed)}\n${command}`);
    if (!isSandboxed) return { argv: script, env };
    const folders = [root, ...(await this.#gitFolderOf(root)), ...view.folders, dirname(ripgrep)];
    return { argv: wrap(script, { ...view, folders }, hidden), env };
  }

  /** A linked worktree or a submodule keeps its history elsewhere. */
  async #gitFolderOf(root: string): Promise<string[]> {
    if (!statSync(join(root, '.git'), { throwIfNoEntry: false })?.isFile()) return [];
    return createGit(this.#env)(root, 'rev-parse', '--path-format=absolute', '--git-common-dir').then(
      (folder) => [folder],
      () => [],
    );
  }

  async #filesToHide(root: string, { isBanned }: View, ripgrep: string): Promise<string[]> {
    const only = isBanned ? [] : SECRET_NAMES.map((name) => `--iglob=${name}`);
    const args = [
      '--no-config',
      '--files',
      '--null',
      '--hidden',
      '--no-ignore',
      ...only,
      '--glob=!node_modules',
      '--glob=!.git',
    ];
    const { stdout, stoppedFor } = await runProcess([ripgrep, ...args], { ...SCAN, cwd: root, env: this.#env });
    const files = stdout
      .split('\0')
      .filter(Boolean)
      .map((path) => join(root, path));
    const hidden = files.filter((path) => isSecret(path) || isBanned?.(path));
    if (stoppedFor || hidden.length > MAX_HIDDEN_FILES)
      throw new Error('The project has too many files to hide from a shell. Use Read and Grep.');
    return hidden;
  }
}

function wrap(argv: string[], view: View, hidden: string[]): string[] {
  return process.platform === 'darwin'
    ? ['sandbox-exec', '-p', seatbeltProfile(view, hidden), ...argv]
    : bubblewrap(argv, view, hidden);
}

/** Only what is named here exists inside, so the home folder, other projects and the system's sockets do not. */
function bubblewrap(argv: string[], { cwd, folders, home }: View, hidden: string[]): string[] {
  const show = (path: string): string[] => ['--ro-bind-try', path, path];
  const hideHomeUnder = (shown: string[]): string[] =>
    existsSync(home) &&
    withinProject(home, cwd) === null &&
    shown.some((folder) => withinProject(folder, home) !== null)
      ? ['--tmpfs', home]
      : [];
  return [
    ...['bwrap', '--unshare-all', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'],
    ...[...SYSTEM, ...FROM_ETC].flatMap(show),
    ...['--proc', '/proc', '--remount-ro', '/proc', '--dev', '/dev', '--tmpfs', '/tmp'],
    ...(SYSTEM.some((folder) => withinProject(folder, home) !== null) ? ['--tmpfs', home] : []),
    ...folders.flatMap(show),
    ...hideHomeUnder(folders),
    ...hidden.flatMap((path) => ['--dev-bind', '/dev/null', path]),
    ...['--remount-ro', '/', '--chdir', cwd, '--', ...argv],
  ];
}

/** In a profile, the last rule that matches wins. */
function seatbeltProfile({ folders, home }: View, hidden: string[]): string {
  const paths = (kind: string, list: string[]): string =>
    list.map((path) => `(${kind} ${JSON.stringify(path)})`).join(' ');
  return [
    '(version 1) (deny default) (allow process-exec process-fork sysctl-read file-read*)',
    '(allow signal process-info* (target same-sandbox)) (allow file-write-data (literal "/dev/null"))',
    `(deny file-read-data ${paths('subpath', [home, '/Users', '/Volumes'])})`,
    folders.length > 0 ? `(allow file-read-data ${paths('subpath', folders)})` : '',
    hidden.length > 0 ? `(deny file-read-data ${paths('literal', hidden)})` : '',
  ].join('\n');
}
