import type { JsonObject, ToolSchema } from '../../machines/conversation.ts';
import type { Connections, Environment } from '../gateway/connections.ts';
import { parseServer } from './config.ts';
import { portableSchema } from './names.ts';
import type { CallOptions, McpServer } from './server.ts';

export interface McpTool extends Omit<ToolSchema, 'name'> {
  /** As the server knows it. */
  tool: string;
  /** The server's own word for it. */
  isReadOnly: boolean;
  /** The user trusts the server, so its calls need no approval. */
  isTrusted: boolean;
  call(input: JsonObject, options: CallOptions): Promise<string>;
}

/** A run's MCP servers. Each starts on first need, and is shared by the agents with its configuration and folder. */
export class McpPool {
  readonly #connections: Connections;
  readonly #env: () => Promise<Environment>;
  readonly #servers = new Map<string, McpServer>();
  #isClosed = false;

  constructor(connections: Connections, env: () => Promise<Environment>) {
    this.#connections = connections;
    this.#env = env;
  }

  async toolsOf(given: JsonObject, cwd: string): Promise<McpTool[]> {
    // The SDK is large, and most runs never need it.
    const [{ McpServer }, env] = await Promise.all([import('./server.ts'), this.#env()]);
    if (this.#isClosed) throw new Error('the run has ended');
    const { includetools, excludetools = [], trust = false, description, ...config } = parseServer(given, env);
    const key = JSON.stringify([config, config.command && cwd]);
    const server = this.#servers.get(key) ?? new McpServer(config, { cwd, env, connections: this.#connections });
    this.#servers.set(key, server);
    const isWanted = (name: string): boolean =>
      (!includetools || includetools.some((each) => each === name || each === '*')) && !excludetools.includes(name);
    return (await server.tools())
      .filter(({ name }) => isWanted(name))
      .map(({ name, description: own, inputSchema, annotations }) => ({
        tool: name,
        description: [own, description && `From: ${description}`]
          .filter(Boolean)
          .join(' ')
          .slice(0, 2000)
          .toWellFormed(),
        inputSchema: portableSchema(inputSchema),
        isReadOnly: annotations?.readOnlyHint === true,
        isTrusted: trust,
        call: (input, options) => server.call(name, input, options),
      }));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([...this.#servers.values()].map((server) => server.close()));
  }
}
