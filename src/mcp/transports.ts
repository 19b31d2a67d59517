import { once } from 'node:events';
import { connect } from 'node:net';
import { resolve } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { ReadBuffer, serializeMessage } from '@modelcontextprotocol/sdk/shared/stdio.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import { bounded, MAX_MESSAGE_MIB, TOO_LARGE } from '../services/bounded-fetch.ts';
import { startChild } from '../services/child-processes.ts';
import { guarded } from '../services/processes.ts';
import type { ServerConfig, Surroundings } from './config.ts';

interface Channel {
  input: Readable;
  output: Writable;
  close(): Promise<unknown>;
}

/** How long a server has to leave by itself once its input has closed. */
const EXIT_GRACE_MS = 300;

/** The ways to reach a server, in the order to try them. A plain `url` may be either kind of HTTP. */
export function transportsFor(config: ServerConfig, surroundings: Surroundings): (() => Promise<Transport>)[] {
  const { command, tcp, url, httpurl, type, headers } = config;
  if (command) return [async () => new LineTransport(await startServer(config, surroundings))];
  if (tcp) return [async () => new LineTransport(await dial(tcp))];
  const address = new URL(httpurl ?? url ?? '');
  const options = { requestInit: { headers }, fetch: bounded(surroundings.connections.fetch) };
  const http = async (): Promise<Transport> =>
    new (await import('@modelcontextprotocol/sdk/client/streamableHttp.js')).StreamableHTTPClientTransport(
      address,
      options,
    );
  const sse = async (): Promise<Transport> =>
    new (await import('@modelcontextprotocol/sdk/client/sse.js')).SSEClientTransport(address, options);
  if (type === 'sse') return [sse];
  return httpurl || type ? [http] : [http, sse];
}

/** Not the SDK's own stdio transport, whose server would outlive a killed engine. */
async function startServer(
  { command = '', args = [], env, cwd = '.' }: ServerConfig,
  surroundings: Surroundings,
): Promise<Channel> {
  const server = await startChild(guarded([command, ...args]), resolve(surroundings.cwd, cwd), {
    ...surroundings.env,
    ...env,
  });
  server.stderr.setEncoding('utf8').on('data', surroundings.onStderr);
  return {
    input: server.stdout,
    output: server.stdin,
    async close(): Promise<unknown> {
      server.stdin.end();
      await Promise.race([server.ended, sleep(EXIT_GRACE_MS, undefined, { ref: false })]);
      server.kill();
      return server.ended;
    },
  };
}

async function dial(address: string): Promise<Channel> {
  const { hostname, port } = new URL(address.includes('://') ? address : `tcp://${address}`);
  const socket = connect({ host: hostname.replace(/^\[|\]$/g, ''), port: Number(port), noDelay: true });
  await once(socket, 'connect');
  return { input: socket, output: socket, close: async () => socket.destroy() };
}

/** One JSON-RPC message a line, over any pair of streams. */
class LineTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  readonly #channel: Channel;
  readonly #buffer = new ReadBuffer({ maxBufferSize: MAX_MESSAGE_MIB * 2 ** 20 });

  constructor(channel: Channel) {
    this.#channel = channel;
  }

  async start(): Promise<void> {
    const { input, output } = this.#channel;
    input.on('data', (chunk: Buffer) => this.#take(chunk)).once('close', () => this.onclose?.());
    for (const stream of [input, output]) stream.on('error', (error) => this.onerror?.(error));
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#channel.output.write(serializeMessage(message));
  }

  async close(): Promise<void> {
    await this.#channel.close();
  }

  #take(chunk: Buffer): void {
    try {
      this.#buffer.append(chunk);
    } catch {
      // Nothing after it can be framed.
      this.onerror?.(new Error(`A message ${TOO_LARGE} ${MAX_MESSAGE_MIB} MiB.`));
      void this.close();
    }
    for (let message = this.#next(); message !== null; message = this.#next()) if (message) this.onmessage?.(message);
  }

  /** Undefined for a line that is no message, such as a server's log. */
  #next(): JSONRPCMessage | null | undefined {
    try {
      return this.#buffer.readMessage();
    } catch {
      return undefined;
    }
  }
}
