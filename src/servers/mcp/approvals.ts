import { setImmediate as nextImmediate } from 'node:timers/promises';
import type { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { type ApprovalAnswer, type ApprovalRequest, type EngineOptions, harmless, oneLine } from '../../index.ts';
import { whoAsks } from '../wording.ts';

/** A person may take any time, and the SDK would give up after a minute. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Asks the client's user by elicitation, one question at a time. Anything but a yes is a no. */
export function approverFor(server: Server): EngineOptions['approve'] {
  // Clients on the official SDK ignore the withdrawal of a request whose id is 0, so that id goes to a ping.
  void server.ping().catch(() => undefined);
  let last: Promise<unknown> = Promise.resolve();
  return (request, { signal }) => {
    const answer = last.then(() => ask(server, request, signal)).catch(() => false);
    // An answer for the whole run first withdraws the questions that it covers.
    last = answer.then(() => nextImmediate());
    return answer;
  };
}

async function ask(server: Server, request: ApprovalRequest, signal: AbortSignal): Promise<ApprovalAnswer> {
  // Nothing is shortened: what is approved must be what was shown.
  const details = Object.entries(request.input).map(([field, value]) => {
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    return `${oneLine(field)}: ${harmless(text).replaceAll('\n', '\n  ')}`;
  });
  const title = `Allow all of ${oneLine(request.rule)} in this run`;
  const { action, content } = await server.elicitInput(
    {
      message: [whoAsks(request), ...details, 'Accept to allow it.'].join('\n'),
      requestedSchema: { type: 'object', properties: { always: { type: 'boolean', title, default: false } } },
    },
    { signal, timeout: LONGEST_TIMER_MS },
  );
  return action === 'accept' && (content?.always === true ? 'run' : 'once');
}
