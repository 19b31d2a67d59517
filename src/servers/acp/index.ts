// `troupe acp`. It is built on the public API alone.

import { Readable, Writable } from 'node:stream';
import {
  type AgentCapabilities,
  type AnyMessage,
  agent,
  type ClientCapabilities,
  MessageTooLargeError,
  methods,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
  type Stream,
} from '@agentclientprotocol/sdk';
import { messageOf, openAgents, TroupeError } from '../../index.ts';
import { type Channel, redactedOutput, type ServerOptions } from '../channel.ts';
import { admit, MAX_MESSAGE_BYTES, messageTooLarge } from '../limits.ts';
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
const MAX_VALUES = 10_000;
const INVALID_PARAMS = -32602;

/** Resolves once the client has gone and its runs have ended. Wrong options reject before anything is served. */
export async function serve(options: ServerOptions, channel: Channel): Promise<void> {
  const { journalDir: _, ...workspace } = options;
  openAgents({ ...workspace, discover: false });
  let capabilities: ClientCapabilities = {};
  const sessions = new Sessions(options, () => new Editor(connection.client, capabilities));
  const { initialize, session } = methods.agent;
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
    .connect(streamOf(channel, (text) => sessions.redact(text)));
  await Promise.race([channel.ended, connection.closed]);
  await sessions.closeAll();
  connection.close();
  if (connection.signal.reason instanceof MessageTooLargeError) throw messageTooLarge();
}

function streamOf(channel: Channel, redact: (text: string) => string): Stream {
  const { readable, writable } = ndJsonStream(
    Writable.toWeb(redactedOutput(channel, redact)),
    Readable.toWeb(channel.input) as ReadableStream<Uint8Array>,
    { maxMessageBytes: MAX_MESSAGE_BYTES },
  );
  const admitted = new TransformStream<AnyMessage, AnyMessage>({
    transform: (message, next) => void (admit(message, MAX_VALUES, channel) && next.enqueue(message)),
  });
  return { readable: readable.pipeThrough(admitted), writable };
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
