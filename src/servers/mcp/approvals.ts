import type { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { type ApprovalAnswer, type ApprovalRequest, type EngineOptions, oneLine } from '../../index.ts';
import { describeFields, QuestionQueue, whoAsks } from '../../presentation/approvals.ts';

/** A person may take any time, and the SDK would give up after a minute. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Asks the client's user by elicitation, one question at a time. Anything but a yes is a no. */
export function approverFor(server: Server): EngineOptions['approve'] {
  // Clients on the official SDK ignore the withdrawal of a request whose id is 0, so that id goes to a ping.
  void server.ping().catch(() => undefined);
  const questions = new QuestionQueue();
  return (request, { signal }) => questions.put(() => ask(server, request, signal));
}

async function ask(server: Server, request: ApprovalRequest, signal: AbortSignal): Promise<ApprovalAnswer> {
  const title = `Allow all of ${oneLine(request.rule)} in this run`;
  const { action, content } = await server.elicitInput(
    {
      message: [whoAsks(request), ...describeFields(request.input), 'Accept to allow it.'].join('\n'),
      requestedSchema: { type: 'object', properties: { always: { type: 'boolean', title, default: false } } },
    },
    { signal, timeout: LONGEST_TIMER_MS },
  );
  return action === 'accept' && (content?.always === true ? 'run' : 'once');
}
