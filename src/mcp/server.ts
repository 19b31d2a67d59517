import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import type { JsonObject } from '../../machines/conversation.ts';
import { messageOf } from '../../machines/text.ts';
import manifest from '../../package.json' with { type: 'json' };
import { TOO_LARGE } from '../services/bounded-fetch.ts';
import type { CallOptions, ServerConfig, Surroundings } from './config.ts';
import { type ListedTool, listTools } from './tool-list.ts';
import { transportsFor } from './transports.ts';

const DEFAULT_TIMEOUT_MS = 60_000;
/** Progress extends a call's time limit, up to this. */
const LONGEST_CALL_MS = 60 * 60_000;
const MAX_STARTS = 3;
/** Over HTTP no connection closes when a server dies. These errors, or a 404 for the session, are the only signs. */
const LOST = /fetch failed|ECONNREFUSED|SSE error/;

/** One MCP server, for the agents of one run. If it dies, the next call starts it again, twice at most. */
export class McpServer {
  readonly #config: ServerConfig;
  readonly #surroundings: Omit<Surroundings, 'onStderr'>;
  readonly #clients = new Set<Client>();
  #connection: Promise<Client> | undefined;
  #tools: Promise<ListedTool[]> | undefined;
  #starts = 0;
  #isClosed = false;
  #lastWords = '';

  constructor(config: ServerConfig, surroundings: Omit<Surroundings, 'onStderr'>) {
    this.#config = config;
    this.#surroundings = surroundings;
  }

  /** As they were when it started: an agent's tools never change. */
  tools(): Promise<ListedTool[]> {
    this.#tools ??= this.#explained((client) => listTools(client, this.#timeoutMs));
    return this.#tools;
  }

  async call(name: string, input: JsonObject, { signal, onProgress }: CallOptions): Promise<string> {
    // The SDK never takes its listener off a signal, and would later cancel calls that are long over.
    const own = new AbortController();
    const abort = (): void => own.abort();
    signal.addEventListener('abort', abort);
    const result = await this.#explained((client) =>
      client.callTool({ name, arguments: input }, undefined, {
        signal: signal.aborted ? signal : own.signal,
        timeout: this.#timeoutMs,
        maxTotalTimeout: Math.max(LONGEST_CALL_MS, this.#timeoutMs),
        resetTimeoutOnProgress: true,
        onprogress: ({ progress, total, message }) =>
          onProgress(message ?? `${progress}${total ? ` of ${total}` : ''}`),
      }),
    ).finally(() => signal.removeEventListener('abort', abort));
    const text = textOf(result as CallToolResult);
    if (result.isError) throw new Error(text);
    return text;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.allSettled([...this.#clients].map((client) => client.close()));
  }

  get #timeoutMs(): number {
    return this.#config.timeout ?? DEFAULT_TIMEOUT_MS;
  }

  async #explained<T>(request: (client: Client) => Promise<T>): Promise<T> {
    try {
      this.#connection ??= this.#connect().catch((error) => {
        this.#connection = undefined;
        throw error;
      });
      return await request(await this.#connection);
    } catch (error) {
      const lastWords = /closed/i.test(messageOf(error)) && this.#lastWords.trim().replace(/\s+/g, ' ');
      const [issue] = (error as { issues?: { path: unknown[]; message: string }[] }).issues ?? [];
      const cause = issue
        ? `its answer breaks the protocol at ${issue.path.join('.')}: ${issue.message}`
        : messageOf(error);
      throw new Error(`${cause}${lastWords ? `. The server's last words: ${lastWords}` : ''}`);
    }
  }

  async #connect(): Promise<Client> {
    if (this.#isClosed || this.#starts++ >= MAX_STARTS)
      throw new Error('The server has died too often, and is not started again');
    const onStderr = (text: string): void => {
      this.#lastWords = (this.#lastWords + text).slice(-500);
    };
    let firstError: unknown;
    for (const open of transportsFor(this.#config, { ...this.#surroundings, onStderr })) {
      const client = new Client({ name: 'troupe', version: manifest.version });
      this.#clients.add(client);
      try {
        const transport = await open();
        // The run can end while a server is being started.
        if (this.#isClosed) await transport.close();
        await client.connect(transport, { timeout: this.#timeoutMs });
        client.onclose = () => {
          if (this.#clients.delete(client)) this.#connection = undefined;
        };
        client.onerror = (error) => {
          const isForgotten = (error as { code?: unknown }).code === 404 && error.message.includes('POST');
          if (!isForgotten && !LOST.test(error.message) && !error.message.includes(TOO_LARGE)) return;
          this.#lastWords = error.message;
          void client.close();
        };
        return client;
      } catch (error) {
        firstError ??= error;
        this.#clients.delete(client);
        await client.close();
      }
    }
    throw firstError;
  }
}

function textOf({ content = [], structuredContent }: CallToolResult): string {
  const parts = content.map((part) => {
    if (part.type === 'text') return part.text;
    if (part.type === 'resource_link') return `${part.name}: ${part.uri}`;
    if (part.type === 'resource')
      return 'text' in part.resource ? part.resource.text : `[a binary resource: ${part.resource.uri}]`;
    return `[${part.type} of type ${part.mimeType}, which cannot be shown]`;
  });
  return (parts.join('\n') || (JSON.stringify(structuredContent) ?? '')).toWellFormed();
}
