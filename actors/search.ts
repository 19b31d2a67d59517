import { statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { faultInGlob } from '../machines/globs.ts';
import { withinProject } from './paths.ts';
import type { ToolContext } from './tool.ts';

export interface Findings {
  /** In path order. `text` is what ripgrep printed after the path, if anything. */
  hits: { path: string; text: string }[];
  /** Says so when the search did not cover everything. */
  caveat: string;
}

const MAX_OUTPUT_CHARACTERS = 30_000;
const COMMON_ARGS = ['--hidden', '--no-require-git', '--glob=!.git', '--null', '--path-separator=/'];

/** Runs ripgrep on the call's path. `lists` says that it prints paths alone. */
export async function search(
  { path, cwd, host, mayShow }: ToolContext,
  { args, glob, lists }: { args: string[]; glob: string | undefined; lists: boolean },
): Promise<Findings> {
  const fault = faultInGlob(glob ?? '');
  if (fault) throw new Error(fault);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new Error(`${path} does not exist. Leave out \`path\` to search the whole project.`);
  const [folder, target] = stats.isDirectory() ? [path, '.'] : [dirname(path), basename(path)];
  const narrowing = args.some((arg) => arg.startsWith('--type=')) ? [] : narrowedTo(glob);
  const result = await host.ask('ripgrep', {
    cwd: folder,
    args: [...COMMON_ARGS, ...narrowing, ...args, '--', target],
  });
  if (result.exitCode === 2 && !result.stdout) throw new Error(result.stderr.trim());

  const isWanted = await filterOf(glob);
  const judged = new Map<string, string | undefined>();
  const shownAs = (file: string): string | undefined => {
    const absolute = join(folder, file);
    const shown = withinProject(cwd, absolute) ?? absolute;
    return isWanted(file.replace(/^\.\//, ''), shown) && mayShow(absolute) ? shown : undefined;
  };
  const hits = result.stdout
    .split(lists ? '\0' : '\n')
    // The last record is empty, or was cut short.
    .slice(0, -1)
    .flatMap((record) => {
      const [file = '', text = ''] = record.split('\0');
      if (!lists && !text) return [];
      if (!judged.has(file)) judged.set(file, shownAs(file));
      const shown = judged.get(file);
      return shown === undefined ? [] : { path: shown, text };
    });
  hits.sort((a, b) => Number(a.path > b.path) - Number(a.path < b.path));
  if (hits.length === 0 && mayShow(path) && /binary file matches/.test(result.stdout))
    throw new Error(`${path} matches, but is binary.`);
  if (result.stoppedFor) return { hits, caveat: `The search took too much ${result.stoppedFor} and was cut short.` };
  return { hits, caveat: result.exitCode === 2 ? 'Some files could not be read.' : '' };
}

/** Spares ripgrep the files whose names a plain glob rules out. Unlike a glob, a file type leaves .gitignore in force. */
function narrowedTo(glob = ''): string[] {
  const isPlain = /^(?:[\w.*/-]|\{[\w.-]+(?:,[\w.-]+)+\})+$/.test(glob) && !glob.includes('..');
  const name = glob.slice(glob.lastIndexOf('/') + 1);
  return isPlain && /\w/.test(name) && !name.includes('**') ? [`--type-add=wanted:${name}`, '--type=wanted'] : [];
}

// Not left to ripgrep, where a glob overrides .gitignore.
async function filterOf(glob: string | undefined): Promise<(fromFolder: string, fromProject: string) => boolean> {
  if (!glob) return () => true;
  const { globMatcher } = await import('./glob-matcher.ts');
  const negated = glob.startsWith('!');
  const pattern = negated ? glob.slice(1) : glob;
  // Models also write "*.ts,*.tsx", and mean the brackets of a folder such as "(group)" as they stand.
  const readings = [pattern, ...(pattern.match(/(?:\{[^}]*\}|[^,\s])+/g) ?? [])].flatMap((one) => [
    one,
    one.replace(/[()]/g, '\\$&'),
  ]);
  const matches = globMatcher(
    readings.map((one) => (one.includes('/') ? one : `**/${one}`)),
    { dot: true },
  );
  return (fromFolder, fromProject) => (matches(fromFolder) || matches(fromProject)) !== negated;
}

/** Joins as many lines as fit, and says how many do not. */
export function listLines(lines: string[], maxLines: number, caveat: string): string {
  const shown: string[] = [];
  let characters = 0;
  for (const line of lines) {
    characters += line.length + 1;
    if (shown.length >= maxLines || characters > MAX_OUTPUT_CHARACTERS) break;
    shown.push(line);
  }
  const rest = lines.length - shown.length;
  if (lines.length === 0) shown.push('No matches.');
  if (rest > 0) shown.push(`[${rest} more not shown. Narrow the pattern or the path.]`);
  if (caveat) shown.push(`[${caveat}]`);
  return shown.join('\n');
}
