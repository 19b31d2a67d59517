import { statSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { TroupeError } from '../errors.ts';
import { type ProcessOptions, ripgrepPath, runProcess } from './processes.ts';

const TIMEOUT_MS = 60_000;
const LIST_FILES = ['--files', '--no-config', '--hidden', '--no-require-git', '--glob=!.git', '--null'];

/**
 * The files that a shell would match, sorted and relative to `cwd`, less those that git ignores below the glob's
 * leading folders. Throws a `TroupeError` if there are none.
 */
export async function filesMatching(
  glob: string,
  { cwd = process.cwd(), env = {}, signal }: Partial<Pick<ProcessOptions, 'cwd' | 'env' | 'signal'>> = {},
): Promise<string[]> {
  const { default: picomatch } = await import('picomatch');
  const steps = glob.split('/');
  // A folder that exists is meant as it stands, even one such as "(group)" or "[id]".
  const existing = steps.findLastIndex((_, index) =>
    statSync(resolve(cwd, ...leading(steps, index + 1)), { throwIfNoEntry: false })?.isDirectory(),
  );
  const count = Math.min(existing + 1, steps.length - 1);
  const [folder, pattern] = [resolve(cwd, ...leading(steps, count)), steps.slice(count).join('/')];
  const listed = await runProcess([await ripgrepPath(), ...LIST_FILES, '--', '.'], {
    cwd: folder,
    env,
    signal,
    timeoutMs: TIMEOUT_MS,
  });
  if (listed.stoppedFor)
    throw new TroupeError('INVALID_TASK', `There are too many files under ${folder}. Narrow the glob.`);
  if (listed.exitCode === 2)
    throw new TroupeError('INVALID_TASK', `Not all files can be listed: ${listed.stderr.trim()}`);
  const matches = pattern ? picomatch(pattern) : (): boolean => false;
  const names = listed.stdout.split('\0').map((path) => path.slice('./'.length));
  const files = names
    .filter((name) => name && (name === pattern || matches(name)))
    .map((name) => relative(cwd, resolve(folder, name)));
  if (files.length > 0) return files.sort();
  throw new TroupeError(
    'INVALID_TASK',
    `No file matches "${glob}" in ${cwd}. Use ** for any depth; files that git ignores are left out.`,
  );
}

/** An absolute path starts with an empty step. */
function leading(steps: string[], count: number): string[] {
  return steps.slice(0, count).map((step, index) => step || (index === 0 ? '/' : '.'));
}
