import { resolve } from 'node:path';
import type { Site } from './site.ts';

const SCRIPT = /(?:\.(?:sh|bash|py|[cm]?[jt]s|rb|pl)|\/[\w-]+)$/;

/** The files that the commands in a hook's or a server's configuration run, as far as their words name them. */
export function scriptsNamedIn(configuration: unknown, folder: string, site: Site): string[] {
  const commands: string[] = [];
  JSON.stringify(configuration, (key, value) => {
    if (key === 'command' || key === 'args') commands.push([value].flat().join(' '));
    return value;
  });
  const words = commands
    .join(' ')
    .replace(/["']/g, '')
    .replace(/\$\{?(?:CLAUDE|TROUPE)_PROJECT_DIR\}?/g, '.')
    .split(/[\s;&|()<>=]+/);
  const paths = words.filter((word) => SCRIPT.test(word) && !word.startsWith('/')).map((word) => resolve(folder, word));
  return [...new Set(paths)].filter((path) => site.disk.stat(path)?.isFile());
}
