// Shell functions that stand in front of rg and git in a read-only shell.
import { relative } from 'node:path';
import { SECRET_NAMES } from '../../machines/sensitive-paths.ts';

/** Switches off the programs that git's configuration names, which only a sandbox could hold. */
const DISARM_GIT = `off=(-c core.fsmonitor=false)
  while read -r key; do
    case $key in filter.*) off+=(-c "$key=") ;; diff.*.textconv) off+=(-c "$key=cat") ;; gpg.*) off+=(-c "$key=false") ;; esac
  done < <(command git config --name-only --get-regexp '^filter|textconv$|program$')
  [ "$1" = diff ] && set -- diff --no-ext-diff "\${@:2}"`;

const quoted = (words: string[]): string => words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(' ');

/** Both walk folders by themselves. Outside a sandbox they would show hidden files, and inside one git would trip over them. */
export function prelude(cwd: string, hidden: string[], isSandboxed: boolean): string {
  const git = `git() {
  local key off=()
  [ "$1" = --no-pager ] && shift
  ${isSandboxed ? '' : DISARM_GIT}
  case "$*" in *--no-index*) ;; diff|diff\\ *|status*|grep*) set -- "$@" ${quoted(hidden.map((path) => `:(exclude,literal)${path}`))} ;; esac
  command git "\${off[@]}" "$@"
}`;
  if (isSandboxed) return git;
  const globs = [...SECRET_NAMES, ...hidden.map((path) => `**/${relative(cwd, path).replace(/[\\*?[\]{}]/g, '\\$&')}`)];
  // The last glob wins, whatever the command's own say.
  return `${git}\nrg() { command rg "$@" ${quoted(globs.map((glob) => `--iglob=!${glob}`))}; }`;
}
