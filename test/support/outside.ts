import { existsSync } from 'node:fs';
import { resolve } from 'node:path';

/** Other people's test material. It is not part of this project, and tests that need it are skipped without it. */
export function outside(path) {
  const full = resolve(process.env.TROUPE_TEST_MATERIAL ?? '../shared', path);
  return existsSync(full) ? full : undefined;
}
