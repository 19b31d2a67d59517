import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { troupe } from './command.ts';
import { folderWith, serverFor } from './scenario.ts';

/** A project, a home folder and a model server that several commands share. */
export async function desk(respond, { files, cwd = folderWith(files), env } = {}) {
  const server = await serverFor(respond);
  const HOME = folderWith();
  const command = (...args) => troupe(args, { cwd, env: { ...server.env, HOME, ...env } });
  const json = async (...args) => JSON.parse((await command(...args, '--output-format', 'json')).stdout);
  return {
    server,
    cwd,
    HOME,
    command,
    json,
    start: (...flags) =>
      command('run', 'root', '--model', 'anthropic/m', '--permission-mode', 'bypassPermissions', ...flags),
    effects: () => readFileSync(join(cwd, 'effects'), 'utf8').trim().split('\n').sort(),
    async lastJournal() {
      return join(HOME, '.troupe/runs', (await json('runs')).runs[0].runId, 'journal.jsonl');
    },
  };
}
