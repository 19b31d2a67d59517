import { execFileSync } from 'node:child_process';
import { folderWith } from './scenario.ts';

export const AUTHOR = {
  GIT_AUTHOR_NAME: 'test',
  GIT_AUTHOR_EMAIL: 'test@example.com',
  GIT_COMMITTER_NAME: 'test',
  GIT_COMMITTER_EMAIL: 'test@example.com',
};

export const git = (cwd, ...args) =>
  execFileSync('git', args, {
    cwd,
    encoding: 'utf8',
    stdio: 'pipe',
    env: { PATH: process.env.PATH, ...AUTHOR },
  }).trim();

/** A real repository with these files in one commit. */
export function repositoryWith(files) {
  const cwd = folderWith(files);
  git(cwd, 'init', '-b', 'main');
  git(cwd, 'add', '.');
  git(cwd, 'commit', '-m', 'First');
  return cwd;
}
