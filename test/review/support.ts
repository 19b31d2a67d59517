import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { planReview, review } from '../../src/review/index.ts';
import { git, repositoryWith } from '../support/repository.ts';
import { folderWith, serverFor } from '../support/scenario.ts';

export const cleanEnv = () => ({ PATH: process.env.PATH, HOME: folderWith() });
export const plan = (cwd, options) => planReview({ cwd, env: cleanEnv(), ...options });
export const numbered = (count, name = 'line') => Array.from({ length: count }, (_, at) => `${name}(${at + 1});`);

export function save(cwd, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), content);
  }
}

export function commit(cwd, files) {
  save(cwd, files);
  git(cwd, 'add', '-A');
  git(cwd, 'commit', '-m', 'More');
}

export const claim = (fields) => ({
  path: 'a.js',
  line: 1,
  quote: 'query(sql + id);',
  reason: 'The id comes from the request and is joined to the SQL.',
  title: 'SQL injection',
  category: 'injection',
  severity: 'high',
  fix: 'Bind the id.',
  ...fields,
});

export const found = (...findings) => JSON.stringify({ findings });
export const ruled = (verdict, fields) => JSON.stringify({ reason: `It is ${verdict}.`, verdict, ...fields });
export const isCheck = ({ task }) => task.startsWith('Try to refute');
export const fieldOf = ({ system }) => /^You review code for (?:its )?(\w+)/.exec(system)?.[1];
export const filesOf = ({ task }) => [...task.matchAll(/^File (".*")$/gm)].map(([, path]) => JSON.parse(path));

/** A repository and a model server. `again(options)` reviews all of it, and also gives the requests that this made. */
export async function reviewing(files, respond, options) {
  const [cwd, server] = [repositoryWith(files), await serverFor(respond)];
  const given = { cwd, env: { ...cleanEnv(), ...server.env }, model: 'anthropic/m', paths: ['.'], maxThreads: 2 };
  const cacheDir = folderWith();
  async function again(more) {
    const before = server.requests.length;
    const report = await review({ ...given, cacheDir, ...options, ...more });
    return { report, requests: server.requests.slice(before) };
  }
  return { cwd, cacheDir, server, again };
}
