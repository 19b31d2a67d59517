// Shell functions that stand in front of rg and git in a read-only shell. Both walk folders by themselves: outside a
// sandbox they would show hidden files, and inside one git would take those for changed.
import { SECRET_NAMES } from '../../machines/sensitive-paths.ts';

/** Switches off the programs that git's configuration names, and repositories that a project could carry as files. */
const DISARM_GIT = `off=(-c core.fsmonitor=false -c core.hooksPath=/dev/null -c safe.bareRepository=explicit)
  while read -r key; do
    case $key in filter.*) off+=(-c "$key=") ;; diff.*.textconv) off+=(-c "$key=cat") ;; gpg.*) off+=(-c "$key=false") ;; esac
  done < <(command git config --name-only --get-regexp '^filter|textconv$|program$')
  [ "$1" = diff ] && set -- diff --no-ext-diff "\${@:2}"`;

const git = (disarm: string): string => `git() (
  while :; do
    case $1 in --no-pager) shift ;; -C) cd -- "$2" || exit; shift 2 ;; *) break ;; esac
  done
  off=() left_out=()
  ${disarm}
  case "$*" in *--no-index*) ;; diff|diff\\ *|status*|grep*)
    top=$(command git rev-parse --show-toplevel 2>/dev/null) &&
      for path in "\${troupe_hidden[@]}"; do [[ $path == "$top"/* ]] && left_out+=(":(exclude,literal)$path"); done ;;
  esac
  command git "\${off[@]}" "$@" "\${left_out[@]}"
)`;

/** Its globs start at whichever folder is searched. The last glob wins, whatever the command's own say. */
const RG = `rg() (
  left_out=(${SECRET_NAMES.map((name) => `'--iglob=!${name}'`).join(' ')})
  for word in . "$@"; do
    [ -d "$word" ] && folder=$(cd -- "$word/" && pwd) || continue
    for path in "\${troupe_hidden[@]}"; do
      [[ $path == "$folder"/* ]] && path=\${path#"$folder"/} && left_out+=("--iglob=!**/\${path//[][\\\\*\\{\\} ]/?}")
    done
  done
  command rg "$@" "\${left_out[@]}"
)`;

/** The script's arguments are the paths to leave out. Without a sandbox, `cd` follows links as the checks before it did. */
export function prelude(isSandboxed: boolean): string {
  const rest = isSandboxed ? [git('')] : ['set -P', git(DISARM_GIT), RG];
  return ['troupe_hidden=("$@"); set --', ...rest].join('\n');
}
