// What an agent puts to a person: questions, and calls that need approval.
import type { Approval, Question, Services } from '../../machines/protocol.ts';
import { messageOf } from '../../machines/text.ts';
import { readJudgement } from '../hooks/outcome.ts';
import type { Asker, QuestionRequest } from '../options.ts';
import type { Seat } from './seat.ts';

const JUDGE_TIMEOUT_MS = 60_000;
const NO_ANSWER = 'The user gave no answer. Use your own judgement, and say what you assumed.';

/** One at a time, until the user passes one over. */
export async function askUser(seat: Seat, questions: Question[]): Promise<string> {
  const { signal, hooks } = seat;
  const asker = askerOf(seat);
  const exchanges: string[] = [];
  void hooks?.notify(`The agent ${asker.agentId} (${asker.agentType}) has a question for you`);
  for (const asked of questions) {
    signal.throwIfAborted();
    const answer = await answerTo({ ...asker, ...asked }, seat);
    exchanges.push(`${asked.question}\n${answer ? `The user answers: ${answer}` : NO_ANSWER}`);
    if (!answer) break;
  }
  return exchanges.join('\n\n');
}

/** A host that fails has given none, and its earlier answers still count. */
async function answerTo(request: QuestionRequest, { run, signal }: Seat): Promise<string> {
  try {
    return String((await run.ask?.(request, { signal })) ?? '')
      .trim()
      .toWellFormed();
  } catch (error) {
    if (!signal.aborted) run.warn(`A question could not be put: ${messageOf(error)}`);
    return '';
  }
}

export async function approve(
  seat: Seat,
  { isRoutine, ...approval }: Approval,
): Promise<Services['approve']['output']> {
  const { log, signal, run } = seat;
  const { tool, reason, rule } = approval;
  if (run.approvals.covers(rule)) return 'allowed';
  if (isRoutine && seat.spec.permissions.mode === 'auto' && (await modelAllows(seat, approval))) return 'allowed';
  if (!run.approvals.canAsk) {
    log.note({ type: 'tool_denied', tool, reason });
    return 'nobody-to-ask';
  }
  const request = { ...askerOf(seat), cwd: seat.spec.cwd, ...approval };
  void seat.hooks?.notify(`The agent ${request.agentId} (${request.agentType}) needs your permission to use ${tool}`);
  return (await run.approvals.ask(request, signal)) ? 'allowed' : 'denied';
}

/** The judge sees what the user asked for and the call, and nothing that the agent has read. It can only spare a question. */
async function modelAllows(seat: Seat, { tool, input }: Omit<Approval, 'isRoutine'>): Promise<boolean> {
  const task = `An agent that works for a user wants to make a tool call. Say ok only if the call plainly serves the user's request, and \
cannot destroy work, expose secrets or private data, or change anything outside the project. If in doubt, say no: the user is then asked.

${JSON.stringify({ request: seat.run.chronicle.task, project: seat.spec.cwd, tool, input })}`;
  const answer = await seat.consult({ task, hasTools: false, timeoutMs: JUDGE_TIMEOUT_MS }).catch(() => '');
  const { block, broken } = readJudgement(answer);
  return !block && !broken;
}

function askerOf({ run, id: agentId, role, log }: Seat): Asker {
  return { runId: run.id, agentId, agentType: role.definition.name, ancestry: log.dossier.ancestry };
}
