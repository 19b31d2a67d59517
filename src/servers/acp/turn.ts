import { setImmediate as nextImmediate } from 'node:timers/promises';
import type { StateUpdate, SubagentUpdate } from '@agentclientprotocol/sdk';
import {
  type AgentResult,
  type ApprovalAnswer,
  type ApprovalRequest,
  describeEnding,
  type Ending,
  labelOf,
  oneLine,
  type Run,
  type RunEvent,
  type RunResult,
  totalTokens,
  totalUsage,
  workOf,
} from '../../index.ts';
import { AgentView } from './agent-view.ts';
import type { Editor } from './editor.ts';
import { INTERNAL_ERROR, stopReasonOf } from './endings.ts';

export interface Setting {
  editor: Editor;
  cwd: string;
  /** The root's, if it is known. */
  windowOf(model: string): number | undefined;
}

type AgentEvent = Extract<RunEvent, { agentId: string }>;

const ROOT = '1';

/** Shows one prompt's run in the editor. The session has the run's id, and a subagent's is `SESSION/AGENT`. */
export class Turn {
  readonly run: Run;
  readonly #setting: Setting;
  /** Of the agents that have worked in this turn. */
  readonly #views = new Map<string, AgentView>();
  readonly #questions = new Map<string, number>();

  constructor(run: Run, setting: Setting) {
    this.run = run;
    this.#setting = setting;
  }

  /** To miss no event, call it before the next `await`. */
  async follow(): Promise<RunResult> {
    for await (const event of this.run.events()) {
      if (event.type === 'warning') this.#warn(event.message);
      else if ('agentId' in event) this.#show(event);
    }
    const result = await this.run.result;
    if (result.status !== 'completed') this.#handOver(result);
    return result;
  }

  async ask(request: ApprovalRequest, signal: AbortSignal): Promise<ApprovalAnswer> {
    // The call's own event is still on its way to `follow`.
    await nextImmediate();
    const view = this.#views.get(request.agentId);
    if (!view || signal.aborted) return false;
    this.#countQuestion(request.agentId, 1);
    const answer = await view.ask(request, signal);
    this.#countQuestion(request.agentId, -1);
    return answer;
  }

  #show(event: AgentEvent): void {
    if (event.type === 'agent_queued') this.#admit(event);
    const view = this.#views.get(event.agentId);
    if (!view) return;
    if (event.type === 'text') view.say(event.text);
    else if (event.type === 'tool_started') view.startCall(event);
    else if (event.type === 'tool_ended') view.endCall(event);
    else if (event.type === 'agent_started') this.#move(event.agentId, view, event.cwd);
    else if (event.type === 'agent_ended') this.#dismiss(event.agent, view);
    else if (event.type === 'turn_ended') {
      view.endMessage();
      if (event.agentId === ROOT && !event.isSummary) this.#showUsage(totalTokens(event.usage));
    } else if (event.type === 'retry' || event.type === 'agent_restarted') {
      view.voidMessage();
      view.endAllCalls();
      if (!view.place.guestName) this.#setting.editor.warn(view.place.sessionId, `Trying again. ${event.error}`);
    }
  }

  #admit({ agentId, agentType, description }: Extract<RunEvent, { type: 'agent_queued' }>): void {
    const { editor, cwd } = this.#setting;
    const isGuest = agentId !== ROOT && !editor.showsSubagents;
    const guestName = isGuest ? `${agentId} ${agentType}` : undefined;
    this.#views.set(agentId, new AgentView(editor, { sessionId: this.#sessionOf(agentId), cwd, guestName }));
    this.#questions.set(agentId, 0);
    const title = oneLine(labelOf({ id: agentId, type: agentType, description }));
    this.#tellParent(agentId, { title, capabilities: { cancel: {} }, state: { state: 'running' } });
  }

  /** An agent may work in a worktree. */
  #move(agentId: string, { place }: AgentView, cwd: string): void {
    if (cwd !== place.cwd) this.#tellParent(agentId, { cwd });
    place.cwd = cwd;
  }

  #dismiss(agent: AgentResult, view: AgentView): void {
    view.endAllCalls();
    this.#questions.delete(agent.id);
    this.#tellParent(agent.id, { state: idleAfter(agent) });
    if (view.place.guestName && agent.status === 'failed') this.#warn(`${labelOf(agent)} ${describeEnding(agent)}`);
  }

  #countQuestion(agentId: string, change: number): void {
    const before = this.#questions.get(agentId);
    if (before === undefined) return;
    this.#questions.set(agentId, before + change);
    this.#tellParent(agentId, { state: { state: before + change > 0 ? 'requires_action' : 'running' } });
  }

  #showUsage(used: number): void {
    const agents = Object.values(this.run.snapshot().agents);
    const size = this.#setting.windowOf(agents[0]?.model ?? '');
    const { costUsd } = totalUsage(agents);
    const cost = costUsd === null ? undefined : { amount: costUsd, currency: 'USD' };
    if (size) this.#setting.editor.update(this.run.id, { sessionUpdate: 'usage_update', used, size, cost });
  }

  /** The work that subagents finished and the root never got to report, and the limit that a stop reason only hints at. */
  #handOver(result: RunResult): void {
    const [root, ...below] = result.agents;
    const recent = below.filter(({ id }) => this.#views.has(id));
    const work = root && workOf({ ...root, text: '', earlierTexts: [] }, recent);
    const ending = result.status === 'exhausted' && `[The run ${describeEnding(result)}.]`;
    const view = this.#views.get(ROOT);
    view?.endMessage();
    if (work || ending) view?.say([work, ending].filter(Boolean).join('\n\n'));
  }

  #tellParent(agentId: string, news: Omit<SubagentUpdate, 'sessionId'>): void {
    const { editor } = this.#setting;
    if (agentId === ROOT || !editor.showsSubagents) return;
    const parent = this.#sessionOf(agentId.slice(0, agentId.lastIndexOf('.')));
    editor.update(parent, { sessionUpdate: 'subagent_update', sessionId: this.#sessionOf(agentId), ...news });
  }

  #sessionOf(agentId: string): string {
    return agentId === ROOT || !this.#setting.editor.showsSubagents ? this.run.id : `${this.run.id}/${agentId}`;
  }

  #warn(message: string): void {
    this.#setting.editor.warn(this.run.id, message);
  }
}

function idleAfter(ending: Ending): StateUpdate {
  const stopReason = stopReasonOf(ending);
  if (stopReason) return { state: 'idle', stopReason };
  const error = { code: INTERNAL_ERROR, message: `The agent ${describeEnding(ending)}` };
  return { state: 'idle', stopReason: 'error', error };
}
