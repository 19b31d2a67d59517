import { randomUUID } from 'node:crypto';
import {
  type AgentContext,
  type ClientCapabilities,
  methods,
  type PermissionOption,
  type SessionUpdate,
  type ToolCallUpdate,
} from '@agentclientprotocol/sdk';
import { type ApprovalAnswer, oneLine } from '../../index.ts';

/** The client, and what it can show. */
export class Editor {
  readonly showsSubagents: boolean;
  readonly #showsNotices: boolean;
  readonly #client: AgentContext;

  constructor(client: AgentContext, { subagents, session }: ClientCapabilities) {
    this.#client = client;
    this.showsSubagents = Boolean(subagents);
    this.#showsNotices = Boolean(session?.notices);
  }

  /** The SDK keeps messages in order. One fails only when the editor has gone, and that ends the server. */
  update(sessionId: string, update: SessionUpdate): void {
    this.#client.notify(methods.client.session.update, { sessionId, update }).catch(() => undefined);
  }

  say(sessionId: string, text: string, messageId: string = randomUUID()): void {
    this.update(sessionId, { sessionUpdate: 'agent_message_chunk', messageId, content: { type: 'text', text } });
  }

  /** Without notices, it goes among the thoughts, where it is not taken for part of the answer. */
  warn(sessionId: string, message: string): void {
    const title = oneLine(message);
    this.update(
      sessionId,
      this.#showsNotices
        ? { sessionUpdate: 'notice', severity: 'warning', title }
        : { sessionUpdate: 'agent_thought_chunk', content: { type: 'text', text: `Troupe: ${title}\n\n` } },
    );
  }

  /** Anything but a yes is a no. */
  async ask(sessionId: string, toolCall: ToolCallUpdate, rule: string, signal: AbortSignal): Promise<ApprovalAnswer> {
    const options: PermissionOption[] = [
      { optionId: 'once', kind: 'allow_once', name: 'Allow' },
      { optionId: 'always', kind: 'allow_always', name: `Allow all of ${oneLine(rule)} in this session` },
      { optionId: 'reject', kind: 'reject_once', name: 'Reject' },
    ];
    const response = await this.#client
      .request(
        methods.client.session.requestPermission,
        { sessionId, toolCall, options },
        { cancellationSignal: signal, stopWaitingOnCancel: true },
      )
      .catch(() => undefined);
    const chosen = response?.outcome?.outcome === 'selected' && response.outcome.optionId;
    return chosen === 'always' ? 'run' : chosen === 'once';
  }
}
