import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import Ajv from 'ajv/dist/2020.js';
import { expect, onTestFinished } from 'vitest';
import { TROUPE } from '../support/command.ts';
import { folderWith, serverFor } from '../support/scenario.ts';

export const KEY = 'sk-test-9876543210';

/** A model server, a project and a scratch HOME, with nothing of this machine's environment but PATH. */
export async function setting(respond, { files, cwd = folderWith(files), settings } = {}) {
  const server = await serverFor(respond);
  const home = folderWith(settings && { '.troupe/settings.json': JSON.stringify(settings) });
  const env = { PATH: process.env.PATH, HOME: home, TROUPE_MODEL: 'openai-compatible/m', ...server.env };
  return { server, cwd, env };
}

/** The command as a child process. `lines()` is all that it has written to standard output. */
export function launch(args, { cwd, env }) {
  const child = spawn(process.execPath, [TROUPE, ...args], { cwd, env });
  const [out, errors] = [[], []];
  child.stdout.on('data', (chunk) => out.push(chunk));
  child.stderr.on('data', (chunk) => errors.push(chunk));
  child.stdin.on('error', () => {});
  const exited = once(child, 'exit').then(([code]) => code);
  onTestFinished(async () => {
    child.kill();
    await exited;
  });
  const lines = () => Buffer.concat(out).toString().split('\n').slice(0, -1);
  return { child, exited, lines, errors: () => Buffer.concat(errors).toString() };
}

/** With `elicit`, the client can ask its user. */
export async function mcpClient(respond, { flags = [], elicit, ...options } = {}) {
  const scene = await setting(respond, options);
  const client = new Client({ name: 'test', version: '1' }, { capabilities: elicit ? { elicitation: {} } : {} });
  if (elicit) client.setRequestHandler(ElicitRequestSchema, ({ params }, extra) => elicit(params, extra));
  const { cwd, env } = scene;
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [TROUPE, 'mcp', ...flags], cwd, env }),
  );
  onTestFinished(() => client.close());
  async function call(name, input, requestOptions) {
    const result = await client.callTool({ name, arguments: input }, undefined, requestOptions);
    return { ...result, data: result.structuredContent, text: result.content.map(({ text }) => text).join('\n') };
  }
  return { ...scene, client, call };
}

const protocol = new Ajv({ strict: false, validateFormats: false }).addSchema(
  JSON.parse(
    readFileSync(new URL('../../node_modules/@agentclientprotocol/sdk/schema/v1/schema.json', import.meta.url)),
  ),
  'acp',
);
const TYPE_OF = { 'session/update': 'SessionNotification', 'session/request_permission': 'RequestPermissionRequest' };

/** The SDK's client drops what it cannot parse, so every message is also held against the published schema. */
function faultsIn(lines) {
  return lines.flatMap((line) => {
    const { method, params } = JSON.parse(line);
    return !TYPE_OF[method] || protocol.validate(`acp#/$defs/${TYPE_OF[method]}`, params) ? [] : line;
  });
}

export const choose = (optionId) => ({ outcome: { outcome: 'selected', optionId } });

/** An editor on `troupe acp`. The server starts outside the project, as editors start it. */
export async function editorOn(scene, { flags = [], capabilities = {}, permit = () => choose('reject') } = {}) {
  const started = launch(['acp', ...flags], { ...scene, cwd: scene.env.HOME });
  const [updates, questions] = [[], []];
  const { agent } = acp
    .client({ name: 'test' })
    .onNotification('session/update', ({ params }) => void updates.push({ on: params.sessionId, ...params.update }))
    .onRequest('session/request_permission', (context) => {
      questions.push(context.params);
      return permit(context);
    })
    .connect(acp.ndJsonStream(Writable.toWeb(started.child.stdin), Readable.toWeb(started.child.stdout)));
  onTestFinished(() => expect(faultsIn(started.lines())).toEqual([]));
  const greeting = await agent.request('initialize', { protocolVersion: 1, clientCapabilities: capabilities });

  async function open(request, method = 'session/new') {
    const opened = await agent.request(method, { cwd: scene.cwd, mcpServers: [], ...request });
    const sessionId = opened?.sessionId ?? request.sessionId;
    return {
      ...opened,
      sessionId,
      say: (prompt) =>
        agent.request('session/prompt', {
          sessionId,
          prompt: typeof prompt === 'string' ? [{ type: 'text', text: prompt }] : prompt,
        }),
      setMode: (modeId) => agent.request('session/set_mode', { sessionId, modeId }),
      cancel: () => agent.notify('session/cancel', { sessionId }),
    };
  }
  const seen = (kind, on) => updates.filter((each) => each.sessionUpdate === kind && (!on || each.on === on));
  const said = (on) =>
    seen('agent_message_chunk', on)
      .map(({ content }) => content.text)
      .join('');
  /** Each call as it now stands. */
  const calls = (on) =>
    seen('tool_call', on).map((call) =>
      Object.assign({}, ...updates.filter(({ toolCallId }) => toolCallId === call.toolCallId)),
    );
  return { ...scene, ...started, agent, greeting, updates, questions, open, seen, said, calls };
}

export async function acpSession(respond, options = {}) {
  const editor = await editorOn(await setting(respond, options), options);
  return { ...editor, ...(await editor.open(options.request)) };
}
