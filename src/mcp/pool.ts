import type { JsonObject, ToolSchema } from '../../machines/conversation.ts';
import type { Connections, Environment } from '../gateway/connections.ts';
import type { CallOptions } from './config.ts';
import type { McpServer } from './server.ts';

export interface McpTool extends Omit<ToolSchema, 'name'> {
  /** As the server knows it. */
  tool: string;
  /** The server's own word for it. */
  isReadOnly: boolean;
  /** The user trusts the server, so its calls need no approval. */
  isTrusted: boolean;
  call(input: JsonObject, options: CallOptions): Promise<string>;
}

const MAX_DESCRIPTION_CHARACTERS = 2000;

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

  async toolsOf(given: JsonObject, cwd: string, onLeftOut: (tool: string, fault: string) => void): Promise<McpTool[]> {
    // The SDK is large, and most runs never need it.
    const [{ McpServer }, { parseServer }, env] = await Promise.all([
      import('./server.ts'),
      import('./config.ts'),
      this.#env(),
    ]);
    if (this.#isClosed) throw new Error('the run has ended');
    const { includetools, excludetools = [], trust = false, description, ...config } = parseServer(given, env);
    const key = JSON.stringify([config, config.command && cwd]);
    const server = this.#servers.get(key) ?? new McpServer(config, { cwd, env, connections: this.#connections });
    this.#servers.set(key, server);
    const isWanted = (name: string): boolean =>
      (!includetools || includetools.some((each) => each === name || each === '*')) && !excludetools.includes(name);
    const wanted = (await server.tools()).filter(({ name }) => isWanted(name));
    for (const { name, fault } of wanted) if (fault) onLeftOut(name, fault);
    return wanted
      .filter(({ fault }) => !fault)
      .map(({ name, description: own, inputSchema, isReadOnly }) => ({
        tool: name,
        description: [own, description && `From: ${description}`]
          .filter(Boolean)
          .join(' ')
          .slice(0, MAX_DESCRIPTION_CHARACTERS)
          .toWellFormed(),
        inputSchema,
        isReadOnly,
        isTrusted: trust,
        call: (input, options) => server.call(name, input, options),
      }));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([...this.#servers.values()].map((server) => server.close()));
  }
}
