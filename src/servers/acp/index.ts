// `troupe acp`. It is built on the public API alone.
import { Readable, Writable } from 'node:stream';
import {
  type AgentCapabilities,
  agent,
  type ClientCapabilities,
  methods,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
} from '@agentclientprotocol/sdk';
import { messageOf, openAgents, TroupeError } from '../../index.ts';
import { type Channel, redactedOutput, type ServerOptions } from '../channel.ts';
import { Editor } from './editor.ts';
import { INTERNAL_ERROR } from './endings.ts';
import { taskOf } from './requests.ts';
import { Sessions } from './sessions.ts';

const CAPABILITIES: AgentCapabilities = {
  loadSession: true,
  promptCapabilities: { embeddedContext: true },
  mcpCapabilities: { http: true, sse: true },
  sessionCapabilities: { list: {}, resume: {}, close: {} },
};
const INVALID_PARAMS = -32602;

/** Resolves once the client has gone and its runs have ended. Wrong options reject before anything is served. */
export async function serve(options: ServerOptions, channel: Channel): Promise<void> {
  const { journalDir: _, ...workspace } = options;
  openAgents({ ...workspace, discover: false });
  let capabilities: ClientCapabilities = {};
  const sessions = new Sessions(options, () => new Editor(connection.client, capabilities));
  const { initialize, session } = methods.agent;
  const output = redactedOutput(channel, (text) => sessions.redact(text));
  const connection = agent({ name: 'troupe' })
    .onRequest(initialize, ({ params }) => {
      capabilities = params.clientCapabilities ?? {};
      const agentInfo = { name: 'troupe', title: 'Troupe', version: channel.version };
      return { protocolVersion: PROTOCOL_VERSION, agentCapabilities: CAPABILITIES, agentInfo, authMethods: [] };
    })
    .onRequest(session.new, ({ params }) => answer(async () => (await sessions.open(params)).introduce()))
    .onRequest(session.resume, ({ params }) =>
      answer(async () => (await sessions.open(params, params.sessionId)).introduce()),
    )
    .onRequest(session.load, ({ params }) => answer(async () => (await sessions.load(params)).introduce()))
    .onRequest(session.list, ({ params }) => answer(() => sessions.list(params)))
    .onRequest(session.close, ({ params }) => answer(() => sessions.close(params.sessionId)))
    .onRequest(session.setMode, ({ params }) => answer(() => sessions.get(params.sessionId).setMode(params.modeId)))
    .onRequest(session.prompt, ({ params, signal }) =>
      answer(() => sessions.get(params.sessionId).prompt(taskOf(params.prompt), signal)),
    )
    .onNotification(session.cancel, ({ params }) => sessions.cancel(params.sessionId))
    .connect(ndJsonStream(Writable.toWeb(output), Readable.toWeb(channel.input) as ReadableStream<Uint8Array>));
  await Promise.race([channel.ended, connection.closed]);
  await sessions.closeAll();
  connection.close();
}

/** The SDK would hide any other error's words in `data`, where few editors look. */
async function answer<T>(handle: () => T | Promise<T>): Promise<T> {
  try {
    return await handle();
  } catch (error) {
    if (error instanceof RequestError) throw error;
    if (error instanceof TroupeError) throw new RequestError(INVALID_PARAMS, error.message, { code: error.code });
    throw new RequestError(INTERNAL_ERROR, messageOf(error));
  }
}
