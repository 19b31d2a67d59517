// node scripts/check-install.js [NODE...]: installs the last commit elsewhere, from a tarball and from a git URL, and
// has the command and the library run a fan-out on this Node and on each one that is named. It needs the npm registry.
import assert from 'node:assert';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { execa } from 'execa';

const PROGRAM = `import { createEngine, type RunResult } from 'troupe-engine';
import { planReview } from 'troupe-engine/review';
import { simulate } from 'troupe-engine/simulation';
import { scriptedModel } from 'troupe-engine/testing';

void [planReview, simulate, scriptedModel];
await using engine = await createEngine({ model: 'sim' });
const result: RunResult = await engine.run('Review src/').result;
console.log(JSON.stringify(result));
`;

const scratch = mkdtempSync(join(tmpdir(), 'troupe-install-'));
const nodes = [process.execPath, ...process.argv.slice(2).map((path) => resolve(path))];
try {
  const tarball = (await execa('npm', ['pack', '--silent', '--pack-destination', scratch])).stdout.split('\n').at(-1);
  await check('tarball', join(scratch, tarball));
  await check('git', `git+file://${resolve('.')}`);
} finally {
  rmSync(scratch, { recursive: true });
}

async function check(name, source) {
  const cwd = join(scratch, name);
  mkdirSync(join(cwd, 'src'), { recursive: true });
  const files = { 'package.json': '{"type":"module"}', 'program.ts': PROGRAM, 'src/a.js': '', 'src/b.js': '' };
  for (const [path, text] of Object.entries(files)) writeFileSync(join(cwd, path), text);
  await execa('npm', ['install', '--no-audit', '--no-fund', source, '@types/node@20'], { cwd });
  const flags = [
    '--strict',
    '--module',
    'nodenext',
    '--target',
    'es2023',
    '--lib',
    'es2023,esnext.disposable',
    '--types',
    'node',
  ];
  await execa(resolve('node_modules/.bin/tsc'), ['program.ts', ...flags], { cwd });
  const command = ['node_modules/.bin/troupe', 'run', 'Review src/', '--model', 'sim', '--output-format', 'json'];
  for (const node of nodes) {
    const run = (args) => execa(node, args, { cwd, env: { PATH: process.env.PATH, HOME: cwd }, extendEnv: false });
    for (const args of [command, ['program.js']]) {
      const { agents } = JSON.parse((await run(args)).stdout);
      assert.deepEqual(
        agents.map(({ status }) => status),
        Array(3).fill('completed'),
      );
    }
    console.log(
      `From ${name}, on Node ${(await run(['--version'])).stdout}: the command and the library ran a fan-out.`,
    );
  }
}
