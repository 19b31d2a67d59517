import { randomUUID } from 'node:crypto';
import type { SessionUpdate, ToolCallContent } from '@agentclientprotocol/sdk';
import { type ApprovalAnswer, type ApprovalRequest, harmless, oneLine, type RunEvent } from '../../index.ts';
import { whoAsks } from '../../presentation/approvals.ts';
import type { Editor } from './editor.ts';
import { asVerbatim, changesOf, describeCall, planOf, type Use } from './tool-calls.ts';

type EventOf<Type> = Extract<RunEvent, { type: Type }>;

interface OpenCall {
  /** Models use their own ids again and again. */
  toolCallId: string;
  use: Use;
  changes: ToolCallContent[];
}

export interface Place {
  sessionId: string;
  cwd: string;
  /** Set for a subagent that has no session of its own. Only its calls are shown then, under this name. */
  guestName?: string;
}

/** Shows one agent's text, plan and calls. */
export class AgentView {
  readonly place: Place;
  readonly #editor: Editor;
  readonly #calls = new Map<string, OpenCall>();
  /** Of the reply that is streaming in. */
  #messageId: string | undefined;
  #endsInText = false;

  constructor(editor: Editor, place: Place) {
    this.#editor = editor;
    this.place = place;
  }

  say(text: string): void {
    if (this.place.guestName) return;
    // An editor that ignores ids would run two replies together.
    const gap = !this.#messageId && this.#endsInText ? '\n\n' : '';
    this.#messageId ??= randomUUID();
    this.#endsInText = true;
    this.#editor.say(this.place.sessionId, gap + text, this.#messageId);
  }

  endMessage(): void {
    this.#messageId = undefined;
  }

  /** The protocol cannot take text back. */
  voidMessage(): void {
    if (this.#messageId) this.say('\n\n[This reply broke off, and starts again.]');
    this.endMessage();
  }

  startCall(event: Use & { callId: string }): OpenCall {
    const { cwd, guestName } = this.place;
    const call = { toolCallId: randomUUID(), use: event, changes: changesOf(event, cwd, true) };
    const { title, ...looks } = describeCall(event, cwd);
    this.#calls.set(event.callId, call);
    this.#endsInText = false;
    this.#update({
      sessionUpdate: 'tool_call',
      toolCallId: call.toolCallId,
      status: 'in_progress',
      title: guestName ? oneLine(`[${guestName}] ${title}`) : title,
      content: call.changes,
      ...looks,
    });
    return call;
  }

  endCall({ callId, isError, preview }: Pick<EventOf<'tool_ended'>, 'callId' | 'isError' | 'preview'>): void {
    const call = this.#calls.get(callId);
    if (!call) return;
    this.#calls.delete(callId);
    const { toolCallId, changes, use } = call;
    const content = isError || changes.length === 0 ? [asVerbatim(preview)] : changes;
    this.#update({ sessionUpdate: 'tool_call_update', toolCallId, status: isError ? 'failed' : 'completed', content });
    const entries = !isError && !this.place.guestName && planOf(use);
    if (entries) this.#update({ sessionUpdate: 'plan', entries });
  }

  /** No call may be left spinning. */
  endAllCalls(): void {
    for (const callId of this.#calls.keys())
      this.endCall({ callId, isError: true, preview: 'The agent stopped before this call had ended.' });
  }

  /** It shows the request's own input, whole, since a hook may have rewritten the call. */
  async ask(request: ApprovalRequest, signal: AbortSignal): Promise<ApprovalAnswer> {
    const { sessionId, cwd } = this.place;
    const { agentId, agentType, tool, input, rule } = request;
    const call = this.#calls.get(request.callId) ?? this.startCall(request);
    const { toolCallId } = call;
    const { title, ...looks } = describeCall(request, cwd);
    call.changes = changesOf(request, cwd, true);
    const details = harmless(tool === 'Bash' ? String(input.command) : JSON.stringify(input, null, 2));
    const content = [asVerbatim(whoAsks(request)), ...(call.changes.length > 0 ? call.changes : [asVerbatim(details)])];
    const named = oneLine(`[${agentId} ${agentType}] ${title}`);
    const toolCall = { toolCallId, title: named, status: 'pending' as const, content, ...looks };
    const answer = await this.#editor.ask(sessionId, toolCall, rule, signal);
    if (answer && this.#calls.get(request.callId) === call)
      this.#update({ sessionUpdate: 'tool_call_update', toolCallId, status: 'in_progress', content: call.changes });
    return answer;
  }

  #update(update: SessionUpdate): void {
    this.#editor.update(this.place.sessionId, update);
  }
}
