// npm run bench:interfaces -- [WORKLOAD...] [INTERFACE...] [--runs N]
// The same work through each interface, from the start of its process to its exit.
import assert from 'node:assert';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { median } from 'd3-array';
import { startModelServer } from '../test/support/model-server.js';
import { createScript, expectedWork, inProject, ROOT_TASK, TROUPE, WORKLOADS } from './workloads.js';

const here = (path) => new URL(path, import.meta.url);
const OPTIONS = { model: 'openai-compatible/m', maxAgents: 2000, contextWindow: 1_000_000 };
const FLAGS = ['--model', OPTIONS.model, '--max-agents', '2000', '--context-window', '1000000'];
const PROGRAM = `import { createEngine } from '${here('../dist/index.js')}';
const conversation = (await createEngine(${JSON.stringify(OPTIONS)})).conversation();
for (let left = process.argv[2]; left > 0; left--) console.log((await conversation.say('${ROOT_TASK}').result).text);`;

/** Each has the word "Finished" once, so that the output shows whether all of them came through. */
const SECTION = `## Finished — “队列”\n\n${'The **naïve** retry drains `queue` before each worker checks it. '.repeat(6)}\n\n- 先检查队列，再重试 ✅\n\n\`\`\`js\nconst value = compute(1);\n\`\`\`\n\n`;
const sections = (bytes) => SECTION.repeat(Math.ceil(bytes / Buffer.byteLength(SECTION)));
const ROWS = {
  ...Object.fromEntries(['one', 'small', 'wide', 'long', 'huge'].map((name) => [name, WORKLOADS[name]])),
  '100kB': { ...WORKLOADS.one, answer: sections(1e5) },
  '1MB': { ...WORKLOADS.one, answer: sections(1e6) },
  '1MB-line': { ...WORKLOADS.one, answer: sections(1e6).replaceAll('\n', ' ').slice(3) },
  chat: { ...WORKLOADS.one, messages: 200 },
};

/** Each starts its process, sends the messages, and resolves to all that a user was shown. */
const INTERFACES = {
  text: command('text'),
  json: command('json'),
  'stream-json': command('stream-json'),
  library: (start, messages) => text(start(['program.mjs', messages]).stdout),
  async mcp(start) {
    const { request, end } = rpc(start([TROUPE, 'mcp', ...FLAGS]));
    const call = async (name, input) => (await request('tools/call', { name, arguments: input })).structuredContent;
    const clientInfo = { name: 'bench', version: '1' };
    await request('initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo });
    const pages = [await call('run', { prompt: ROOT_TASK })];
    while (pages.at(-1).cursor) pages.push(await call('more', { cursor: pages.at(-1).cursor }));
    end();
    return pages.map((page) => page.text).join('');
  },
  async acp(start, messages, cwd) {
    const { request, end, updates } = rpc(start([TROUPE, 'acp', ...FLAGS]));
    await request('initialize', { protocolVersion: 1 });
    const { sessionId } = await request('session/new', { cwd, mcpServers: [] });
    for (let left = messages; left > 0; left--)
      await request('session/prompt', { sessionId, prompt: [{ type: 'text', text: ROOT_TASK }] });
    end();
    return updates.map(({ update }) => update.content?.text ?? '').join('');
  },
  async terminal(start, messages) {
    const host = ['python3', fileURLToPath(here('../test/terminal/pty-host.py')), '80', '24'];
    const { stdin, stdout } = start([TROUPE, '--trust', ...FLAGS], host);
    let [shown, recent, sent] = ['', '', 0];
    for await (const chunk of stdout.setEncoding('utf8')) {
      [shown, recent] = [shown + chunk, (recent + chunk).slice(-4000)];
      // The prompt is back once the line with the turn's time has been printed, and the gap after it.
      const prompt = sent === 0 ? /Ask anything/ : /\ds\b.*\r\n\r\n[\s\S]*Ask anything/;
      if (!prompt.test(recent)) continue;
      stdin.write(sent++ < messages ? `${ROOT_TASK}\r` : '\x04');
      recent = '';
    }
    return shown;
  },
};
const CONVERSING = ['library', 'acp', 'terminal'];

const { values, positionals } = parseArgs({ allowPositionals: true, options: { runs: { type: 'string' } } });
const [rows, names] = [ROWS, INTERFACES].map(Object.keys).map((all) => {
  const asked = all.filter((name) => positionals.includes(name));
  return asked.length > 0 ? asked : all;
});
for (const name of positionals)
  assert(ROWS[name] ?? INTERFACES[name], `"${name}" is none of: ${Object.keys({ ...ROWS, ...INTERFACES })}`);
const runs = Number(values.runs ?? 3);

console.log(`Node ${process.version}, wall seconds, medians of ${runs}\n`);
console.log(`| Workload | ${names.join(' | ')} |\n|---|${'--:|'.repeat(names.length)}`);
await inProject(async (folder) => {
  writeFileSync(join(folder, 'program.mjs'), PROGRAM);
  for (const row of rows) {
    const times = names.map(() => []);
    // Interfaces take turns, so that a slow minute on the machine falls on all of them.
    for (let run = 0; run < runs; run++) {
      for (const [index, name] of names.entries())
        if (!ROWS[row].messages || CONVERSING.includes(name)) times[index].push(await measure(name, ROWS[row], folder));
    }
    console.log(`| ${[row, ...times.map((each) => median(each)?.toFixed(2) ?? '')].join(' | ')} |`);
  }
});

async function measure(name, { answer, messages = 1, ...workload }, folder) {
  const { work, respond } = createScript(workload);
  const deltas = answer && { text: answer.match(/.{1,24}/gsu) };
  const server = await startModelServer(
    (request) => ({ ...respond({ ...request, ...(messages > 1 && { turn: 0 }) }), ...deltas }),
    {
      keepRequests: false,
    },
  );
  let [exit, errors] = [];
  function start(args, host = []) {
    const [file, ...rest] = [...host, process.execPath, ...args];
    const env = { PATH: process.env.PATH, HOME: folder, TERM: 'xterm-256color', ...server.env };
    const child = spawn(file, rest, { cwd: folder, env, stdio: Array(4).fill('pipe'), timeout: 180_000 });
    [exit, errors] = [once(child, 'exit'), text(child.stderr)];
    return child;
  }
  const startedAt = performance.now();
  const shown = await INTERFACES[name](start, messages, folder);
  const [exitCode] = await exit;
  const wallS = (performance.now() - startedAt) / 1000;
  server.close();
  const { finished, reads } = expectedWork(workload);
  assert.equal(exitCode, 0, await errors);
  assert.deepEqual(work, { finished: finished * messages, reads });
  const count = (within) => within.split('Finished').length - 1;
  assert(count(shown) >= messages * count(answer ?? 'Finished'), `${name} did not show the whole answer.`);
  return wallS;
}

function command(format) {
  return (start) => text(start([TROUPE, 'run', ROOT_TASK, ...FLAGS, '--output-format', format]).stdout);
}

/** A bare JSON-RPC client, since an SDK's own work would count against the server. */
function rpc({ stdin, stdout }) {
  const updates = [];
  let [id, answered] = [0];
  createInterface({ input: stdout }).on('line', (line) => {
    const { method, params, result, error } = JSON.parse(line);
    assert(!error, line);
    if (method === 'session/update') updates.push(params);
    if (result) answered(result);
  });
  const request = (method, params) =>
    new Promise((resolve) => {
      answered = resolve;
      stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: ++id, method, params })}\n`);
    });
  return { request, updates, end: () => stdin.end() };
}
