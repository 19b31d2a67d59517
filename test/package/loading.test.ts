import { readdirSync, readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { TROUPE } from '../support/command.ts';
import { folderWith } from '../support/scenario.ts';

const LIBRARY = new URL('index.js', pathToFileURL(TROUPE));
const HOOKS = `import { appendFileSync } from 'node:fs';
export function load(url, context, next) { appendFileSync('loaded', url + '\\n'); return next(url, context); }`;
const FILES = {
  'src/a.js': '',
  'hooks.mjs': HOOKS,
  'watch.mjs': "import { register } from 'node:module'; register('./hooks.mjs', import.meta.url);",
  'program.mjs': `import { createEngine } from '${LIBRARY}'; await (await createEngine({ model: 'sim' })).run('Review src/').result;`,
};
/** One phrase from each of the terminal, the two servers, the review and the simulator. */
const OTHER_CODE = [
  'react.transitional.element',
  'StdioServerTransport',
  'subagent_update',
  'partialFingerprints',
  'The simulation stalled',
];
const phrasesIn = (urls) => OTHER_CODE.filter((phrase) => urls.some((url) => readFileSync(url).includes(phrase)));

test('each phrase is in the build', () => {
  const files = readdirSync(new URL('.', LIBRARY), { recursive: true }).filter((name) => name.endsWith('.js'));
  expect(phrasesIn(files.map((name) => new URL(name, LIBRARY)))).toEqual(OTHER_CODE);
});

test.each([
  ['troupe run', [TROUPE, 'run', 'Review src/', '--model', 'sim']],
  ['the library', ['program.mjs']],
])('%s loads no code of the other front ends', async (_, args) => {
  const cwd = folderWith(FILES);
  await execa(process.execPath, ['--import', './watch.mjs', ...args], {
    cwd,
    env: { PATH: process.env.PATH, HOME: cwd },
    extendEnv: false,
  });
  const loaded = readFileSync(`${cwd}/loaded`, 'utf8')
    .split('\n')
    .filter((url) => url.startsWith('file:'));
  expect(loaded.filter((url) => url.includes('/dist/chunks/')).length).toBeGreaterThan(0);
  expect(
    loaded.filter((url) => /node_modules\/(?:ink|react|@modelcontextprotocol|@agentclientprotocol)\//.test(url)),
  ).toEqual([]);
  expect(phrasesIn(loaded.map((url) => new URL(url)))).toEqual([]);
});
