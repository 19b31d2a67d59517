import assert from 'node:assert';
import { readFileSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

const common = { bundle: true, platform: 'node', target: 'node20.19', logLevel: 'warning' };

rmSync('dist', { recursive: true, force: true });

// Every thread pays to load these, so they are small CommonJS bundles that need no module loader.
const forThreads = {
  ...common,
  outdir: 'dist',
  outExtension: { '.js': '.cjs' },
  format: 'cjs',
  mainFields: ['module', 'main'],
  minify: true,
  define: { 'process.env.NODE_ENV': '"production"' },
};

// V8 puts a function that is assigned straight to a property in the old heap. XState does that at every step, so each
// agent's history would stay until a full collection. This changes only how the assignment is written.
const shortLivedSteps = {
  name: 'short-lived-steps',
  setup: ({ onLoad }) =>
    onLoad({ filter: /xstate.dist.raise-/ }, ({ path }) => {
      const [source, assignment] = [readFileSync(path, 'utf8'), /actorScope\.actionExecutor = (action => \{[^}]*\});/];
      assert.match(source, assignment, 'XState has changed. See whether it still needs this.');
      return { contents: source.replace(assignment, 'Object.assign(actorScope, { actionExecutor: $1 });') };
    }),
};

await Promise.all([
  build({
    ...common,
    platform: 'browser',
    target: 'es2022',
    minify: true,
    entryPoints: ['src/simulation/page/main.ts'],
    outfile: 'dist/page.js',
  }),
  build({ ...forThreads, entryPoints: ['actors/worker.ts'] }),
  build({ ...forThreads, entryPoints: { launcher: 'src/services/launcher-main.ts' } }),
  build({
    ...forThreads,
    entryPoints: ['actors/thread.ts'],
    // Few agents need these, so they load on demand: through require(), since this bundle has no import().
    external: ['turndown', 'unbash', '@eslint-community/regexpp'],
    supported: { 'dynamic-import': false },
    plugins: [shortLivedSteps],
  }),
  build({
    ...common,
    entryPoints: {
      index: 'src/index.ts',
      review: 'src/review/index.ts',
      simulation: 'src/simulation/index.ts',
      testing: 'src/testing/index.ts',
      troupe: 'src/cli/start.ts',
    },
    outdir: 'dist',
    format: 'esm',
    splitting: true,
    // Less to parse at start-up. Names stay, for the sake of stack traces and profiles.
    minifyWhitespace: true,
    minifySyntax: true,
    chunkNames: 'chunks/[name]-[hash]',
    // The first two find files of their own on disk. The others load only when they are used.
    external: [
      'piscina',
      '@vscode/ripgrep',
      '@modelcontextprotocol/sdk',
      '@agentclientprotocol/sdk',
      '@a2a-js/sdk',
      'turndown',
      'unbash',
      'react-devtools-core',
    ],
    // React's development build is slower, and keeps a record of every render.
    define: { 'process.env.NODE_ENV': '"production"' },
    alias: { 'is-in-ci': './src/terminal/never-in-ci.ts' },
    // Bundled CommonJS packages call require() for Node's own modules.
    banner: {
      js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
    },
  }),
]);
