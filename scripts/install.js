// Installs a folder's locked dependencies, unless that was done since the lock file last changed.
import { execSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';

const folder = process.argv[2] ?? '.';
const changedAt = (path) => statSync(join(folder, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')) {
  execSync('npm ci --include=dev --no-audit --no-fund --loglevel=error', { cwd: folder, stdio: ['ignore', 2, 2] });
}
