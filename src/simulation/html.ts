import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { PageData } from './page/data.ts';

const STYLE = `
body { font: 14px/1.5 system-ui, sans-serif; color: #1c2230; background: #fff; max-width: 1120px; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.5rem; overflow-wrap: anywhere; } h2 { margin: 2.2rem 0 0; font-size: 1.15rem; } h3 { margin: 1rem 0 .2rem; font-size: .8rem; color: #5b6475; }
p { margin: .3rem 0; color: #5b6475; overflow-wrap: anywhere; } figure { margin: .6rem 0; } label { display: block; margin: .8rem 0; } select { max-width: 80%; }
.wide { overflow-x: auto; margin-top: 1rem; } table { border-collapse: collapse; width: 100%; font-size: 12px; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .45rem; border-bottom: 1px solid #e3e6ec; text-align: left; white-space: nowrap; } .figure { text-align: right; }
.lanes { max-height: 70vh; overflow-y: auto; border-bottom: 1px solid #e3e6ec; cursor: pointer; } .axis { position: sticky; top: 0; background: #fff; }
.labels text { white-space: pre; }
pre { margin: 0; padding: .6rem; max-height: 24rem; overflow: auto; background: #f4f5f8; border-radius: 4px; white-space: pre-wrap; overflow-wrap: anywhere; }
`;

/** One file that needs nothing else. Only its own script may run, and it may load nothing. */
export function pageOf(data: PageData): string {
  const script = readFileSync(createRequire(import.meta.url).resolve('#page'), 'utf8');
  const policy = `default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${hash('sha256', script, 'base64')}'`;
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<title>Troupe</title>
<style>${STYLE}</style>
<body>
<script type="application/json" id="data">${JSON.stringify(data).replaceAll('<', '\\u003c')}</script>
<script>${script}</script>
</body>
</html>
`;
}
