// How each system's sandbox is told what a command may reach: bubblewrap on Linux, and sandbox-exec on macOS.
import { existsSync } from 'node:fs';
import { withinProject } from '../../actors/paths.ts';

export interface Banned {
  files: string[];
  folders: string[];
}

/** What a read-only shell sees, besides the system's programs. */
export interface View {
  cwd: string;
  /** The top of the repository. Of it, and of the home folder, only `shown` is there. */
  root: string;
  home: string;
  shown: string[];
  hidden: Banned;
}

/** What an approved command cannot reach. */
export interface Fence {
  unreadable: Banned;
  unwritable: Banned;
}

interface SandboxProgram {
  readOnly(view: View): string[];
  fenced(fence: Fence): string[];
}

const SYSTEM = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/opt', '/nix/store'];
const FROM_ETC = ['alternatives', 'passwd', 'group', 'ld.so.cache', 'localtime', 'nsswitch.conf'].map(
  (name) => `/etc/${name}`,
);

export const pathsOf = ({ files, folders }: Banned): string[] => [...folders, ...files];
const bindReadOnly = (path: string): string[] => ['--ro-bind-try', path, path];
const emptyFolder = (path: string): string[] => ['--tmpfs', path];

const bubblewrap: SandboxProgram = {
  /** Only what is named here exists inside, so the home folder, other projects and the system's sockets do not. */
  readOnly({ cwd, root, home, shown, hidden }): string[] {
    const liesIn = (folders: string[], path: string): boolean =>
      existsSync(path) && folders.some((folder) => withinProject(folder, path) !== null);
    return [
      ...['bwrap', '--unshare-all', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'],
      ...[...SYSTEM, ...FROM_ETC].flatMap(bindReadOnly),
      ...['--proc', '/proc', '--remount-ro', '/proc', '--dev', '/dev', '--perms', '1777', '--tmpfs', '/tmp'],
      ...[home, root]
        .filter((path) => liesIn(SYSTEM, path))
        .sort()
        .flatMap(emptyFolder),
      ...shown.flatMap(bindReadOnly),
      ...(liesIn(shown, home) && withinProject(home, cwd) === null ? emptyFolder(home) : []),
      ...hidden.folders.flatMap(emptyFolder),
      ...hidden.files.flatMap((path) => ['--dev-bind', '/dev/null', path]),
      ...['--remount-ro', '/', '--chdir', cwd, '--'],
    ];
  },
  /** What is banned gives "Permission denied". Were it empty or absent, `git commit -a` would record it as such. */
  fenced: ({ unreadable, unwritable }) => [
    ...['bwrap', '--unshare-user-try', '--cap-drop', 'ALL', '--dev-bind', '/', '/'],
    ...pathsOf(unwritable).flatMap(bindReadOnly),
    ...unreadable.folders.flatMap((path) => ['--perms', '0000', ...emptyFolder(path), '--remount-ro', path]),
    ...unreadable.files.flatMap((path) => ['--ro-bind', '/dev/null', path]),
    '--',
  ],
};

const rule = (action: string, paths: string[]): string =>
  paths.length > 0 ? `(${action} ${paths.map((path) => `(subpath ${JSON.stringify(path)})`).join(' ')})` : '';
/** The last rule that matches wins. */
const profile = (...rules: string[]): string[] => ['sandbox-exec', '-p', ['(version 1)', ...rules].join('\n')];

const seatbelt: SandboxProgram = {
  readOnly: ({ root, home, shown, hidden }) =>
    profile(
      '(deny default) (allow process-exec process-fork sysctl-read file-read*)',
      '(allow signal process-info* (target same-sandbox)) (allow file-write-data (literal "/dev/null"))',
      rule('deny file-read-data', [home, root, '/Users', '/Volumes']),
      rule('allow file-read-data', shown),
      rule('deny file-read-data', pathsOf(hidden)),
    ),
  fenced: ({ unreadable, unwritable }) =>
    profile(
      '(allow default)',
      rule('deny file-read-data', pathsOf(unreadable)),
      rule('deny file-write*', pathsOf(unwritable)),
    ),
};

export const SANDBOX_PROGRAM = process.platform === 'darwin' ? seatbelt : bubblewrap;
