// biome-ignore-all lint/suspicious/noTemplateCurlyInString: configurations name variables in this way
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer as httpServer } from 'node:http';
import { createServer as tcpServer } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createServer as referenceServer } from '@modelcontextprotocol/server-everything/dist/server/index.js';
import { expect, test } from 'vitest';
import { troupe } from '../support/command.ts';
import { listen } from '../support/loopback.ts';
import { callTools, delegate, endings, folderWith, play, playCalls, serverFor } from '../support/scenario.ts';

const node = (path) => ({ command: process.execPath, args: [fileURLToPath(new URL(path, import.meta.url))] });
const REFERENCE = node('../../node_modules/@modelcontextprotocol/server-everything/dist/index.js');
const AWKWARD = node('../fixtures/mcp-server.js');
const call = (tool, input = {}) => [`mcp__s__${tool}`, input];
const headers = { authorization: 'Bearer ${TOKEN}' };

const guarded = (handle) =>
  listen(
    httpServer((request, response) =>
      request.headers.authorization === 'Bearer t' ? handle(request, response) : response.writeHead(401).end(),
    ),
  );

async function overSse(create) {
  let transport = null;
  const host = await guarded((request, response) => {
    if (request.url !== '/') return transport.handlePostMessage(request, response);
    if (request.method !== 'GET') return response.writeHead(405).end();
    transport = new SSEServerTransport('/messages', response);
    return create().server.connect(transport);
  });
  return { url: `http://${host}`, headers };
}

const TRANSPORTS = {
  stdio: () => REFERENCE,
  async http(create) {
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: () => 'one' });
    await create().server.connect(transport);
    return {
      httpUrl: `http://${await guarded((request, response) => transport.handleRequest(request, response))}`,
      headers,
    };
  },
  sse: async (create) => ({ type: 'sse', ...(await overSse(create)) }),
  'a url that turns out to be sse': overSse,
  tcp: async (create) => ({
    tcp: await listen(
      tcpServer((socket) =>
        create().server.connect(
          new StdioServerTransport(
            socket.on('error', () => {}),
            socket,
          ),
        ),
      ),
    ),
  }),
};

test.each(Object.keys(TRANSPORTS))('the reference server over %s', async (name) => {
  const { results, events } = await callTools(
    [
      [
        call('get-sum', { a: 2, b: 3 }),
        call('get-sum', { a: 'x' }),
        call('trigger-long-running-operation', { duration: 0.1, steps: 2 }),
      ],
    ],
    { mcpServers: { s: await TRANSPORTS[name](referenceServer) }, env: { TOKEN: 't' } },
  );
  expect(results[0]).toEqual([
    expect.stringContaining('is 5'),
    expect.stringMatching(/invalid/i),
    expect.stringContaining('completed'),
  ]);
  expect(events).toContainEqual(expect.objectContaining({ type: 'status', message: '1 of 2' }));
});

test('includeTools, excludeTools, env and trust have their effect, and no key reaches the server', async () => {
  const s = {
    ...REFERENCE,
    includeTools: ['echo', 'get-env'],
    excludeTools: ['echo'],
    env: { OWN: '${UNSET:-mine}' },
    trust: true,
  };
  const { results, server } = await callTools([[call('get-env')]], { mcpServers: { s }, permissionMode: 'default' });
  expect(server.requests[0].tools.filter((name) => name.startsWith('mcp'))).toEqual(['mcp__s__get-env']);
  expect([JSON.parse(results[0][0]).OWN, results[0][0].includes('sk-test')]).toEqual(['mine', false]);
});

test('every page of tools is offered, under distinct names that providers accept', async () => {
  const names = (await callTools([], { mcpServers: { s: AWKWARD } })).server.requests[0].tools.filter((name) =>
    name.startsWith('mcp'),
  );
  expect(names.filter((name) => /^[\w-]{1,64}$/.test(name))).toHaveLength(6);
  const { results } = await callTools([names.slice(3).map((name) => [name, {}])], { mcpServers: { s: AWKWARD } });
  expect(results[0]).toEqual(['a.b', 'a_b', 'long'.repeat(30)]);
});

test('a server that dies fails that call with its last words, and is started again', async () => {
  const { results } = await callTools([[call('die')], [call('name')]], { mcpServers: { s: AWKWARD } });
  expect(results).toEqual([[expect.stringContaining('out of cheese')], ['name']]);
});

test('a call that times out is cancelled at the server', async () => {
  const { results, cwd } = await callTools([[call('hang')], [call('name')]], {
    mcpServers: { s: { ...AWKWARD, timeout: 3000 } },
  });
  expect([results[0][0], readFileSync(join(cwd, 'log'), 'utf8')]).toEqual([
    expect.stringContaining('timed out'),
    'hanging\ncancelled\n',
  ]);
});

test('a server starts only for an agent that can use it, and its calls ask', async () => {
  const agents = { narrow: { description: 'd', prompt: 'p', tools: ['Read'] } };
  const { cwd } = await callTools([], { mcpServers: { s: AWKWARD }, agents, agent: 'narrow' });
  expect(existsSync(join(cwd, 'pids'))).toBe(false);
  const { results } = await callTools([[call('name')]], { mcpServers: { s: AWKWARD }, permissionMode: 'default' });
  expect(results[0][0]).toMatch(/denied/i);
});

test('a server that will not start fails the agent that names it, and the run goes on', async () => {
  const agents = { needy: { description: 'd', prompt: 'p', mcpServers: [{ broken: { command: 'no-such-program' } }] } };
  const { got, result } = await playCalls({ root: [delegate('child', 'needy')] }, { agents });
  expect(endings(result)).toEqual({ 1: 'completed', 1.1: 'failed: setup' });
  expect(got('root')[0]).toMatch(/broken.*no-such-program/s);
});

test.each([
  [[], false],
  [['--trust'], true],
  [['--mcp-config', '.mcp.json'], true],
])("a project's .mcp.json with %j starts: %s", async (flags, starts) => {
  const server = await serverFor(() => 'done');
  const cwd = folderWith({ '.mcp.json': `\ufeff${JSON.stringify({ mcpServers: { s: AWKWARD } })}\r\n` });
  await troupe(['run', 'root', '--model', 'anthropic/m', ...flags], { cwd, env: server.env });
  expect([existsSync(join(cwd, 'pids')), server.requests[0].tools.includes('mcp__s__name')]).toEqual([starts, starts]);
});

test("a server's script is found from a sub-folder, and is trusted by its content", async () => {
  const server = await serverFor(() => 'done');
  const s = { command: process.execPath, args: ['start.mjs'], cwd: 'tools' };
  const start = `await import(${JSON.stringify(AWKWARD.args[0])});`;
  const cwd = folderWith({
    '.git/HEAD': '',
    '.mcp.json': JSON.stringify({ mcpServers: { s } }),
    'tools/start.mjs': start,
    'sub/tools/a': '',
  });
  const options = { cwd: join(cwd, 'sub'), env: { ...server.env, HOME: folderWith() } };
  await troupe(['trust'], options);
  for (const change of ['', '// Changed.']) {
    writeFileSync(join(cwd, 'tools/start.mjs'), start + change);
    await troupe(['run', 'root', '--model', 'anthropic/m'], options);
  }
  expect(server.requests.map(({ tools }) => tools.includes('mcp__s__name'))).toEqual([true, false]);
});

test('a session that an HTTP server has forgotten is opened again', async () => {
  let [transport, sessions] = [null, 0];
  const host = await guarded(async (request, response) => {
    if (!request.headers['mcp-session-id']) {
      transport = new StreamableHTTPServerTransport({ sessionIdGenerator: () => String(++sessions) });
      await referenceServer().server.connect(transport);
    }
    return transport ? transport.handleRequest(request, response) : response.writeHead(404).end();
  });
  const { server } = await play(
    ({ turn }) => {
      if (turn === 0) transport = null;
      return turn < 2 ? { calls: [call('echo', { message: 'hi' })] } : 'done';
    },
    { mcpServers: { s: { httpUrl: `http://${host}`, headers, trust: true } }, env: { TOKEN: 't' } },
  );
  expect([server.requests[2].results, sessions]).toEqual([['Echo: hi'], 2]);
});

/** A server that checks nothing of what it sends. */
async function serving(list) {
  const results = {
    initialize: { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo: { name: 's', version: '1' } },
    'tools/list': list,
    'tools/call': { content: [{ type: 'text', text: 'fine' }] },
  };
  const serve = (socket) =>
    createInterface({ input: socket })
      .on('error', () => {})
      .on('line', (line) => {
        const { id, method } = JSON.parse(line);
        if (id !== undefined) socket.write(`${JSON.stringify({ jsonrpc: '2.0', id, result: results[method] })}\n`);
      });
  return { mcpServers: { s: { tcp: await listen(tcpServer(serve)) } } };
}
const warningsIn = (events) => events.filter(({ type }) => type === 'warning').map(({ message }) => message);

test('a tool with a bad schema is left out with a warning, and its server serves the rest', async () => {
  const tools = [
    { name: 'text', inputSchema: { type: 'string' } },
    { name: 'typo', inputSchema: { type: 'object', properties: { a: { type: 'str' } } } },
    { name: 'huge', inputSchema: { description: 'x'.repeat(100_000) } },
    { name: 'bare' },
    { name: 'odd', inputSchema: { type: 'object' }, outputSchema: { type: 'object', $ref: '#/nowhere' } },
  ];
  const { results, events } = await callTools([[call('bare'), call('odd'), call('typo')]], await serving({ tools }));
  expect(results).toEqual([['fine', 'fine', expect.stringContaining('not available')]]);
  expect(warningsIn(events)).toEqual(
    [/"text".*not an object/, /"typo".*properties\/a\/type/, /"huge".*100000/].map((pattern) =>
      expect.stringMatching(pattern),
    ),
  );
});

test.each([
  ['pages', { tools: [], nextCursor: 'more' }],
  ['tools', { tools: Array(1001).fill({ name: 'a' }) }],
])('a server with too many %s is not used', async (_, list) => {
  expect(warningsIn((await callTools([], await serving(list))).events)).toEqual([expect.stringContaining('runs past')]);
});

test.each(['tcp', 'http', 'sse'])('a result of over 10 MiB fails its call, over %s', async (name) => {
  const text = 'x'.repeat(11 * 2 ** 20);
  const create = () => {
    const server = new McpServer({ name: 's', version: '1' });
    server.registerTool('big', {}, () => ({ content: [{ type: 'text', text }] }));
    return { server };
  };
  const options = { mcpServers: { s: await TRANSPORTS[name](create) }, env: { TOKEN: 't' } };
  expect((await callTools([[call('big')]], options)).results).toEqual([[expect.stringContaining('limit of 10 MiB')]]);
});
