import { randomUUID } from 'node:crypto';
import type { Ending } from '../../machines/ending.ts';
import { messageOf } from '../../machines/text.ts';
import { TroupeError } from '../errors.ts';
import { MAP_CALL } from '../journal/plan.ts';
import { jobOf, revivalOf } from './delegation.ts';
import type { Director } from './director.ts';
import type { EventType, RunEvent } from './events.ts';
import { type Delivery, faultOfMessage, messageFromHost } from './messaging.ts';
import { type RunResult, type RunSnapshot, spendingOf, totalUsage } from './results.ts';
import type { RunLog } from './run.ts';

/** One task, and the tree of agents that works on it. */
export interface Run<Output = unknown> {
  readonly id: string;
  /** It never rejects: an agent's failure is a status. */
  readonly result: Promise<RunResult<Output>>;
  /**
   * The events from now on, of all types or of those named, and always ending with the result.
   * To miss none, call it before your next `await`.
   */
  events(types?: readonly EventType[]): AsyncGenerator<RunEvent, void>;
  /**
   * Steers one agent between its turns; by default, the root. A subagent that has ended goes on, and reports to its
   * parent again. It rejects with a `TroupeError` at an unknown id, and at an empty or overlong message.
   */
  send(message: string, agentId?: string): Promise<Delivery>;
  /** Stops one agent and all below it; by default, the root. */
  cancel(agentId?: string): void;
  snapshot(): RunSnapshot;
}

/** All inputs go through the microtask queue: the caller gets to subscribe first, and nothing can overtake the start. */
export function startRun(log: RunLog, director: Director, signal: AbortSignal | undefined): Run {
  const { id, events, chronicle } = log;
  // As a listener, cancel() is handed an event.
  const cancel = (agentId?: unknown): void =>
    queueMicrotask(() =>
      director.tell({ type: 'cancel', agent: `${id}/${typeof agentId === 'string' ? agentId : '1'}` }),
    );
  const result = new Promise<unknown>((resolve) => queueMicrotask(() => launchRoot(log, director, resolve))).then(
    () => {
      signal?.removeEventListener('abort', cancel);
      return log.finish();
    },
  );
  async function send(message: string, agentId = '1'): Promise<Delivery> {
    const fault = faultOfMessage(message);
    if (fault) throw new TroupeError('INVALID_TASK', fault);
    await undefined;
    const target = chronicle.agents.get(agentId);
    if (!target) throw new TroupeError('UNKNOWN_AGENT', `This run has no agent "${agentId}". Ids look like 1.2.`);
    return messageFromHost(log, target, randomUUID(), message.toWellFormed());
  }
  if (signal?.aborted) cancel();
  signal?.addEventListener('abort', cancel);
  return { id, result, send, cancel, events: (types) => events.read(types), snapshot: () => log.snapshot() };
}

/** Work that cannot be written down would be paid for twice, so the run stops. */
export function stopForJournal(log: RunLog, director: Director, cause: unknown): void {
  const error = `The journal cannot be written (${messageOf(cause)}). Make room, and resume the run.`;
  const ending: Ending = { status: 'failed', reason: 'journal', error };
  if (!log.seats.has('1')) log.warn(error);
  queueMicrotask(() => director.tell({ type: 'cancel', agent: `${log.id}/1`, ending }));
}

function launchRoot(log: RunLog, director: Director, onEnded: (ended?: unknown) => void): void {
  const { id: runId, budget, events, casting, chronicle } = log;
  const earlier = chronicle.agents.get('1');
  events.emit({ type: 'run_started', model: casting.root.model.name, ...(earlier && { isResumed: true }) });
  if (earlier?.result?.status === 'completed') {
    onEnded();
    return;
  }
  const terms = earlier ? revivalOf(casting.root, earlier, 0) : jobOf(casting.root);
  if (earlier) log.record({ type: 'revived', agent: '1', maxTurns: terms.budget.maxTurns });
  const agents = [...chronicle.agents.values()];
  director.tell({
    type: 'run',
    runId,
    budget,
    priority: log.priority,
    past: {
      subagents: agents.filter(({ errand }) => errand && errand.item?.call !== MAP_CALL).length,
      spent: spendingOf(totalUsage(agents.map(({ facts }) => facts))),
    },
    job: { ...terms, run: log, worktrees: [], onAccepted: (_, ended) => onEnded(ended), onRefused: () => undefined },
  });
}
