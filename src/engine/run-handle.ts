import { randomUUID } from 'node:crypto';
import type { Ending } from '../../machines/ending.ts';
import { messageOf } from '../../machines/text.ts';
import { TroupeError } from '../errors.ts';
import type { Dossier } from '../journal/dossier.ts';
import { MAP_CALL } from '../journal/plan.ts';
import { type Passage, transcriptOf } from '../journal/transcript.ts';
import { jobOf, revivalOf } from './delegation.ts';
import type { Director } from './director.ts';
import type { EventType, RunEvent } from './events.ts';
import { type Delivery, faultOfMessage, messageFromHost } from './messaging.ts';
import { type RunResult, type RunSnapshot, spendingOf, totalUsage } from './results.ts';
import type { RunLog } from './run.ts';
import type { LiveActor, Threads } from './threads.ts';
import { type Update, updatesOf } from './updates.ts';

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
  /** A snapshot now and after each change, at most 20 a second, with immer patches. The last is the run's end. */
  updates(): AsyncGenerator<Update, void>;
  /** All that one agent has seen and said so far; by default, the root. Throws a `TroupeError` at an unknown id. */
  transcript(agentId?: string): Passage[];
  /** Asks an agent's thread what its actor is doing. Undefined unless it is live. */
  inspect(agentId?: string): Promise<LiveActor | undefined>;
}

const STOPPED = '[The user stopped the request above. Do not go on with it unless you are asked to.]';

/** All inputs go through the microtask queue: the caller gets to subscribe first, and nothing can overtake the start. */
export function startRun(log: RunLog, director: Director, threads: Threads, signal: AbortSignal | undefined): Run {
  const { id, events, chronicle } = log;
  let isOver = false;
  // As a listener, cancel() is handed an event.
  const cancel = (agentId?: unknown): void =>
    queueMicrotask(() => {
      // A conversation's next turn has the same id.
      if (!isOver) director.tell({ type: 'cancel', agent: `${id}/${typeof agentId === 'string' ? agentId : '1'}` });
    });
  const result = new Promise<unknown>((resolve) => queueMicrotask(() => launchRoot(log, director, resolve))).then(
    () => {
      isOver = true;
      signal?.removeEventListener('abort', cancel);
      return log.finish();
    },
  );
  async function send(message: string, agentId = '1'): Promise<Delivery> {
    const fault = faultOfMessage(message);
    if (fault) throw new TroupeError('INVALID_TASK', fault);
    await undefined;
    return messageFromHost(log, dossierOf(agentId), randomUUID(), message.toWellFormed());
  }
  function dossierOf(agentId: string): Dossier {
    const dossier = chronicle.agents.get(agentId);
    if (dossier) return dossier;
    throw new TroupeError('UNKNOWN_AGENT', `This run has no agent "${agentId}". Ids look like 1.2.`);
  }
  if (signal?.aborted) cancel();
  signal?.addEventListener('abort', cancel);
  const snapshot = (): RunSnapshot => log.snapshot();
  return {
    id,
    result,
    send,
    cancel,
    snapshot,
    events: (types) => events.read(types),
    updates: () => updatesOf(snapshot, result),
    // The root is accepted only after the caller's next await.
    transcript: (agentId = '1') =>
      chronicle.agents.size === 0 && agentId === '1'
        ? []
        : transcriptOf(dossierOf(agentId), log.journal.entriesOf(agentId)),
    inspect: async (agentId = '1') =>
      (await threads.inspect()).find((actor) => actor.runId === id && actor.agentId === agentId),
  };
}

/** Work that cannot be written down would be paid for twice, so the run stops. */
export function stopForJournal(log: RunLog, director: Director, cause: unknown): void {
  const error = `The journal cannot be written (${messageOf(cause)}). Make room, and resume the run.`;
  const ending: Ending = { status: 'failed', reason: 'journal', error };
  if (!log.seats.has('1')) log.warn(error);
  queueMicrotask(() => director.tell({ type: 'cancel', agent: `${log.id}/1`, ending }));
}

function launchRoot(log: RunLog, director: Director, onEnded: (ended?: unknown) => void): void {
  const { id: runId, budget, events, casting, chronicle, message } = log;
  const earlier = chronicle.agents.get('1');
  events.emit({ type: 'run_started', model: casting.root.model.name, ...(earlier && { isResumed: true }) });
  if (earlier?.result?.status === 'completed' && !message) {
    onEnded();
    return;
  }
  const terms = earlier
    ? revivalOf(casting.root, earlier, message ? earlier.replies : earlier.earlierTurns)
    : jobOf(casting.root);
  const { maxTurns } = terms.budget;
  if (earlier && message) {
    if (earlier.outcome.status === 'cancelled')
      log.record({ type: 'message', agent: '1', id: randomUUID(), text: STOPPED });
    log.record({ type: 'message', agent: '1', id: randomUUID(), text: message });
    log.record({ type: 'continued', agent: '1', maxTurns, inBackground: false });
  } else if (earlier) log.record({ type: 'revived', agent: '1', maxTurns });
  const agents = [...chronicle.agents.values()];
  director.tell({
    type: 'run',
    runId,
    budget,
    priority: log.priority,
    past: {
      subagents: message ? 0 : agents.filter(({ errand }) => errand && errand.item?.call !== MAP_CALL).length,
      spent: spendingOf(totalUsage(agents.map(({ facts }) => facts))),
    },
    job: { ...terms, run: log, worktrees: [], onAccepted: (_, ended) => onEnded(ended), onRefused: () => undefined },
  });
}
