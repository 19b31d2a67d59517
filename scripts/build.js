import { rmSync } from 'node:fs';
import { build } from 'esbuild';

const common = { bundle: true, platform: 'node', target: 'node20.19', logLevel: 'warning' };

rmSync('dist', { recursive: true, force: true });

await Promise.all([
  // Every thread pays to load these, so they are small CommonJS bundles that need no module loader.
  build({
    ...common,
    entryPoints: ['actors/worker.ts', 'actors/thread.ts'],
    outdir: 'dist',
    outExtension: { '.js': '.cjs' },
    format: 'cjs',
    mainFields: ['module', 'main'],
    // Few agents need these, so they load on demand: through require(), since the bundle has no import().
    supported: { 'dynamic-import': false },
    external: ['turndown', 'unbash'],
    minify: true,
    define: { 'process.env.NODE_ENV': '"production"' },
  }),
  build({
    ...common,
    entryPoints: { index: 'src/index.ts', troupe: 'src/cli/main.ts' },
    outdir: 'dist',
    format: 'esm',
    splitting: true,
    // Less to parse at start-up. Names stay, for the sake of stack traces and profiles.
    minifyWhitespace: true,
    minifySyntax: true,
    chunkNames: 'chunks/[name]-[hash]',
    // The first two find files of their own on disk. The others load only when they are used.
    external: ['piscina', '@vscode/ripgrep', '@modelcontextprotocol/sdk', '@a2a-js/sdk', 'turndown', 'unbash'],
    // Bundled CommonJS packages call require() for Node's own modules.
    banner: {
      js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
    },
  }),
]);
