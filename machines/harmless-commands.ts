// What a read-only agent may run where there is no sandbox to hold it.
import type { ShellLine } from './shell-line.ts';

/** Programs that only read, each with the options through which it could write, run a program or read more than it is given. */
const READERS = new Map<string, string[]>(
  Object.entries({
    basename: [],
    cat: [],
    cmp: [],
    cut: [],
    dirname: [],
    du: ['--files0-from', '-L', '--dereference'],
    echo: [],
    false: [],
    find: [
      '-delete',
      '-exec',
      '-execdir',
      '-ok',
      '-okdir',
      '-fls',
      '-fprint',
      '-fprint0',
      '-fprintf',
      '-follow',
      '-files0-from',
      '-L',
    ],
    grep: ['-r', '-R', '-d', '--recursive', '--dereference-recursive', '--directories'],
    head: [],
    ls: ['-L', '--dereference'],
    nl: [],
    pwd: [],
    rg: ['--', '--pre', '--hostname-bin', '-z', '--search-zip', '-L', '--follow'],
    sort: ['-o', '--output', '-T', '--temporary-directory', '--compress-program', '--files0-from'],
    stat: [],
    tail: [],
    tr: [],
    true: [],
    wc: ['--files0-from'],
  }),
);
const GIT_READERS = [
  'blame',
  'diff',
  'grep',
  'log',
  'ls-files',
  'ls-tree',
  'merge-base',
  'rev-list',
  'rev-parse',
  'shortlog',
  'show',
  'status',
];
const GIT_OPTIONS = [
  '--output',
  '--ext-diff',
  '--textconv',
  '--no-index',
  '--show-signature',
  '--help',
  '-O',
  '--open-files-in-pager',
];
/** Forms that read, of programs whose other forms write. */
const READING_FORMS = /^(?:uniq(?: -[cdiu]+)*|git branch(?: -[arv]+| --list| --show-current)*)$/;

const MAX_FOLDER_CHANGES = 8;

/** Why a line might do more than read; undefined when it cannot. */
export function harmIn(line: ShellLine): string | undefined {
  const { commands, reads, writes, isIntricate, isUnclear } = line;
  if (isUnclear || isIntricate) return 'it is more than a plain list or pipeline of commands';
  if (writes.length > 0) return 'it redirects output to a file';
  const expanded = [...commands.flat(), ...reads].find(({ isLiteral }) => !isLiteral);
  if (expanded) return `the shell would expand ${expanded.text}`;
  if (foldersIn(line).length > MAX_FOLDER_CHANGES) return `it changes folder over ${MAX_FOLDER_CHANGES} times`;
  return commands.map((words) => harmOf(words.map(({ text }) => text))).find(Boolean);
}

/** Where `cd` and `git -C` go, in order. */
export function foldersIn({ commands }: ShellLine): string[] {
  return commands.flatMap((words) => {
    const [program, ...args] = words.map(({ text }) => text);
    return (program === 'cd' ? args[0] : program === 'git' ? readGitCall(args).folder : undefined) ?? [];
  });
}

/** Everything in a line that could be a path. The caller checks those that exist. */
export function pathsIn({ commands, reads }: ShellLine): string[] {
  const words = [...commands.flatMap((command) => command.slice(1)), ...reads].map(({ text }) => text);
  // A value can be joined to its option, as in "-fFILE" and "--file=FILE", or to a revision, as in "HEAD:FILE".
  const joined = (word: string): string[] =>
    /^-\w/.test(word) ? [...word.slice(0, 12)].map((_, at) => word.slice(at)) : [];
  return words.flatMap((word) => [word, word.replace(/^[^=:]*[=:]/, ''), ...joined(word)]);
}

export function harmOf([program = '', ...args]: string[]): string | undefined {
  const own = program === 'git' ? readGitCall(args).rest : args;
  if (!program.includes(' ') && READING_FORMS.test([program, ...own].join(' '))) return undefined;
  if (program === 'sed')
    return args[0] === '-n' && /^[\d,$]+p$/.test(args[1] ?? '') && !args.slice(2).some((arg) => arg.startsWith('-'))
      ? undefined
      : "sed may only print lines, as in sed -n '5,9p'";
  if (program === 'cd') return args.length === 1 && !args[0]?.startsWith('-') ? undefined : 'cd must name one folder';
  const [subcommand = ''] = own;
  if (program === 'git' && !GIT_READERS.includes(subcommand)) return `git ${subcommand} is not known to only read`;
  const banned = program === 'git' ? GIT_OPTIONS : READERS.get(program);
  if (!banned) return `${program} is not known to only read`;
  const culprit = own.find((arg) => banned.some((option) => isOption(arg, option, program)));
  return culprit && `${program} ${culprit} can do more than read`;
}

/** Takes off the options that may stand before the subcommand: `--no-pager`, and one `-C`. */
function readGitCall(args: string[]): { folder?: string; rest: string[] } {
  const unpaged = (words: string[]): string[] => words.slice(words[0] === '--no-pager' ? 1 : 0);
  const [option, folder, ...rest] = unpaged(args);
  return option === '-C' && folder !== '-' ? { folder, rest: unpaged(rest) } : { rest: unpaged(args) };
}

/** Long options can be shortened, and short ones run together. */
function isOption(arg: string, option: string, program: string): boolean {
  if (program === 'find' || option === '--') return arg === option;
  if (!option.startsWith('--')) return /^-[^-]/.test(arg) && arg.includes(option.slice(1));
  const name = arg.split('=')[0] ?? '';
  return name.length > 2 && option.startsWith(name);
}
