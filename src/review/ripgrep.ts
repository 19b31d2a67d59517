import { rgPath } from '@vscode/ripgrep';
import { execa, execaSync } from 'execa';

export interface Found {
  stdout: string;
  /** Undefined when it was stopped. */
  exitCode?: number;
  isMaxBuffer: boolean;
}

export const NO_MATCH = 1;

const FILES = ['--no-config', '--hidden', '--no-require-git', '--glob=!.git'];
/** Grep shows no more of a line than this either. */
const LINES = [
  '--null',
  '--with-filename',
  '--crlf',
  '--no-context-separator',
  '--max-columns=500',
  '--max-columns-preview',
];
/** Files come in any order, so the last line must stay like the others. */
const PROCESS = {
  stripFinalNewline: false,
  env: {},
  extendEnv: false,
  reject: false,
  stdin: 'ignore',
  timeout: 60_000,
} as const;

export function ripgrep(args: string[], paths: string[]): Promise<Found> {
  return execa(rgPath, [...FILES, ...LINES, ...args, '--', ...paths], PROCESS);
}

export function ripgrepSync(args: string[], paths: string[]): Found {
  return execaSync(rgPath, [...FILES, ...LINES, ...args, '--', ...paths], PROCESS);
}

/** Undefined when the search was cut short. */
export function hitsIn({ stdout, exitCode, isMaxBuffer }: Found): { file: string; text: string }[] | undefined {
  if (exitCode === undefined || isMaxBuffer) return undefined;
  const hits = stdout.matchAll(stdout.endsWith('\0') ? /([^\0]+)\0/g : /([^\0\n]+)\0([^\n]*)/g);
  return Array.from(hits, ([, file = '', text = '']) => ({ file, text }));
}
