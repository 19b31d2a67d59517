import { chmodSync, linkSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { writeWhole } from '../../src/services/files.ts';
import { folderWith } from '../support/scenario.ts';

test.each([
  ['grows', 'old\n'.repeat(100), 50_000],
  ['shrinks', 'old\n'.repeat(20_000), 50_000],
  ['is new', undefined, 50_000],
])('a write that fails halfway changes nothing, when the file %s', async (_, old, size) => {
  const [cwd, outfile] = [folderWith(old ? { a: old } : {}), `${folderWith()}/files.cjs`];
  const source = fileURLToPath(new URL('../../src/services/files.ts', import.meta.url));
  await build({ entryPoints: [source], outfile, bundle: true, platform: 'node' });
  const program = `require(process.argv[1]).writeWhole('a', 'n'.repeat(${size}))`;
  // A limit on the size of files stops a write as a full disk does.
  const args = ['-c', 'ulimit -f 8; exec "$@"', 'sh', process.execPath, '-e', program, outfile];
  const { stderr } = await execa('/bin/sh', args, { cwd, extendEnv: false, env: {}, reject: false });
  expect(stderr).toContain('EFBIG');
  expect(readdirSync(cwd).map((name) => readFileSync(`${cwd}/${name}`, 'utf8'))).toEqual(old ? [old] : []);
});

test.each(['', 'é', 'longer than before'])('writing "%s" keeps the mode and the links', (content) => {
  const cwd = folderWith({ a: 'before' });
  chmodSync(`${cwd}/a`, 0o751);
  linkSync(`${cwd}/a`, `${cwd}/hard`);
  symlinkSync('a', `${cwd}/soft`);
  writeWhole(`${cwd}/soft`, content);
  expect([readFileSync(`${cwd}/hard`, 'utf8'), statSync(`${cwd}/a`).mode & 0o777]).toEqual([content, 0o751]);
});
