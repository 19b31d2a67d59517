import { resolve } from 'node:path';
import type { JsonObject } from '../../machines/conversation.ts';
import { isPolicyFile } from '../parse-options.ts';
import type { Site } from './site.ts';

const SCRIPT = /(?:\.(?:sh|bash|py|[cm]?[jt]s|rb|pl)|\/[\w-]+)$/;

/** The files that a policy setting, or the commands of a hook or a server, run, as far as their words name them. */
export function scriptsNamedIn(configuration: unknown, folder: string, site: Site): string[] {
  const { policy } = (configuration ?? {}) as { policy?: unknown };
  const commands: string[] = [];
  JSON.stringify(configuration, (key, value) => {
    if (['command', 'args', 'cwd'].includes(key)) commands.push([value].flat().join(' '));
    return value;
  });
  const words = commands
    .join(' ')
    .replace(/["']/g, '')
    .replace(/\$\{?(?:CLAUDE|TROUPE)_PROJECT_DIR\}?/g, '.')
    .split(/[\s;&|()<>=]+/);
  const relative = [...new Set(words)].filter((word) => !word.startsWith('/'));
  // Any folder that is named may be where a script runs, through `cwd` or `cd`.
  const folders = ['.', ...relative]
    .map((word) => resolve(folder, word))
    .filter((path) => site.disk.stat(path)?.isDirectory());
  const paths = relative
    .filter((word) => SCRIPT.test(word))
    .flatMap((word) => folders.map((each) => resolve(each, word)));
  if (isPolicyFile(policy)) paths.push(resolve(folder, policy));
  return [...new Set(paths)].filter((path) => site.disk.stat(path)?.isFile());
}

/** A server's scripts are the project's own copies, which are the ones that were trusted, from whichever folder it is started. */
export function withScriptsPinned(server: JsonObject, site: Site): JsonObject {
  const pin = (word: unknown): unknown => {
    if (typeof word !== 'string' || !SCRIPT.test(word)) return word;
    const paths = [site.cwd, site.root].map((folder) => resolve(folder, String(server.cwd ?? '.'), word));
    return paths.find((path) => site.disk.stat(path)?.isFile()) ?? word;
  };
  return server.command
    ? ({
        ...server,
        command: pin(server.command),
        args: Array.isArray(server.args) ? server.args.map(pin) : server.args,
      } as JsonObject)
    : server;
}
