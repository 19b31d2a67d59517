import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { folderWith } from './scenario.ts';

export const TROUPE = fileURLToPath(new URL('../../dist/troupe.js', import.meta.url));

/** The built command, with a scratch HOME and nothing of this machine's environment but PATH. */
export function troupe(args, { env, cwd = folderWith(), input = '' } = {}) {
  return execa(process.execPath, [TROUPE, ...args], {
    cwd,
    input,
    extendEnv: false,
    env: { PATH: process.env.PATH, HOME: folderWith(), ...env },
    reject: false,
  });
}

export function isAlive(pid) {
  // A zombie has ended, and only waits for a parent to collect it.
  return execa('ps', ['-o', 'stat=', '-p', String(pid)], { reject: false }).then(({ stdout }) =>
    /^\s*[^Z\s]/.test(stdout),
  );
}
