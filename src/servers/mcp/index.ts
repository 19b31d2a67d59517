// `troupe mcp`. It is built on the public API alone.
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { clip, createEngine, type Engine, oneLine } from '../../index.ts';
import { type Channel, redactedOutput, type ServerOptions } from '../channel.ts';
import { approverFor } from './approvals.ts';
import { Jobs } from './jobs.ts';
import { Pages } from './pages.ts';
import { registerTools } from './tools.ts';

/** Resolves once the client has gone and its runs have ended. Wrong options reject before anything is served. */
export async function serve(options: ServerOptions, channel: Channel): Promise<void> {
  const unattended = await createEngine(options);
  const { settings, redact } = unattended;
  const mcp = new McpServer({ name: 'troupe', title: 'Troupe', version: channel.version });
  let attended: Promise<Engine> | undefined;

  /** Only the handshake tells whether there is anybody to ask. */
  async function engine(): Promise<Engine> {
    // A review runs in plan mode, which asks.
    if (!mcp.server.getClientCapabilities()?.elicitation?.form || settings.permissionMode === 'dontAsk')
      return unattended;
    attended ??= createEngine({ ...options, approve: approverFor(mcp.server) });
    return attended;
  }

  registerTools(mcp, { options, settings, jobs: new Jobs(settings, engine), pages: new Pages(redact) });
  const closed = new Promise<void>((resolve) => {
    mcp.server.onclose = resolve;
  });
  mcp.server.onerror = ({ message }) => console.error(`troupe: ${oneLine(clip(redact(message), 300))}`);
  await mcp.connect(new StdioServerTransport(channel.input, redactedOutput(channel, redact)));
  await Promise.race([channel.ended, closed]);
  // This aborts every call's signal.
  await mcp.close();
  await Promise.all([unattended.close(), attended?.then((each) => each.close())]);
}
