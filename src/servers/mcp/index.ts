// `troupe mcp`. It is built on the public API alone.

import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { clip, createEngine, type Engine, oneLine, type TroupeError } from '../../index.ts';
import { type Channel, redactedOutput, type ServerOptions } from '../channel.ts';
import { admit, MAX_MESSAGE_BYTES, messageTooLarge } from '../limits.ts';
import { approverFor } from './approvals.ts';
import { Jobs } from './jobs.ts';
import { Pages } from './pages.ts';
import { registerTools } from './tools.ts';

/** Room for the items of the largest map, and for its schema. */
const MAX_VALUES = 120_000;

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
  const transport = new StdioServerTransport(channel.input, redactedOutput(channel, redact), {
    maxBufferSize: MAX_MESSAGE_BYTES,
  });
  // The transport closes itself only at a message that is too large.
  const overflow = new Promise<TroupeError>((resolve) => {
    transport.onclose = () => resolve(messageTooLarge());
  });
  mcp.server.onerror = (error) => report(error, redact);
  await mcp.connect(transport);
  const deliver = transport.onmessage;
  transport.onmessage = (message) => void (admit(message, MAX_VALUES, channel) && deliver?.(message));
  const fault = await Promise.race([channel.ended, overflow]);
  // This aborts every call's signal.
  await mcp.close();
  await Promise.all([unattended.close(), attended?.then((each) => each.close())]);
  if (fault) throw fault;
}

function report(error: Error, redact: Engine['redact']): void {
  if (error.message.startsWith('ReadBuffer exceeded')) return;
  // The parser's own words would be pages of JSON.
  const isUnreadable = error instanceof SyntaxError || 'issues' in error;
  const words = isUnreadable ? 'A line that is no JSON-RPC message was skipped.' : clip(redact(error.message), 300);
  console.error(`troupe: ${oneLine(words)}`);
}
