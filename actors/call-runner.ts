import type { AgentEvent } from '../machines/agent.ts';
import { callsOf, type Reply, type ToolCall, type ToolResult } from '../machines/conversation.ts';
import { type Access, decide } from '../machines/permissions.ts';
import type { AgentSpec } from '../machines/protocol.ts';
import { clip, messageOf } from '../machines/text.ts';
import { Activity } from './activity.ts';
import type { HostLink } from './host-link.ts';
import { locate } from './paths.ts';
import type { ToolRegistry } from './registry.ts';
import type { PreparedCall, ToolContext } from './tool.ts';

/** Built-in tools keep well under this. It bounds custom tools and subagents' reports. */
const MAX_RESULT_CHARACTERS = 150_000;
const PREVIEW_CHARACTERS = 1000;

/** Runs the calls of one turn: checked, permitted, and side by side unless they change files. */
export class CallRunner {
  readonly #spec: AgentSpec;
  readonly #registry: ToolRegistry;
  readonly #host: HostLink;
  readonly #report: (event: AgentEvent) => void;
  readonly #activity: Activity;
  readonly #stop = new AbortController();
  readonly #seenFiles = new Map<string, string>();

  constructor(spec: AgentSpec, registry: ToolRegistry, host: HostLink, report: (event: AgentEvent) => void) {
    this.#spec = spec;
    this.#registry = registry;
    this.#host = host;
    this.#report = report;
    this.#activity = new Activity(report);
  }

  /** A call that changes files starts after all earlier calls but delegations, and before all later ones. */
  async run(reply: Reply): Promise<void> {
    let lastChange: Promise<unknown> | undefined;
    let sinceLastChange: Promise<unknown>[] = [];
    const pending = callsOf(reply.parts).map((call) => {
      const prepared = this.#registry.prepare(call);
      const changesFiles = prepared.order === 'alone';
      const turn = changesFiles ? Promise.all([lastChange, ...sinceLastChange]) : Promise.resolve(lastChange);
      const result = turn.then(() => this.#activity.run(() => this.#runOne(call, prepared)));
      if (changesFiles) [lastChange, sinceLastChange] = [result, []];
      else if (prepared.order === 'together') sinceLastChange.push(result);
      return result;
    });
    const results = await Promise.all(pending);
    this.#activity.resume();
    this.#report({ type: 'calls-finished', reply, results });
  }

  abort(): void {
    this.#stop.abort();
    this.#host.abandon();
  }

  async #runOne(call: ToolCall, prepared: PreparedCall): Promise<ToolResult> {
    this.#host.send({ type: 'tool-started', callId: call.id });
    const result: ToolResult = { callId: call.id, text: '', isError: false };
    try {
      this.#stop.signal.throwIfAborted();
      const { path, inProject } = locate(this.#spec.cwd, prepared.path);
      await this.#obtainPermission(call, { kind: prepared.access, path: inProject });
      result.text = await prepared.run(this.#contextFor(path));
    } catch (error) {
      result.text = messageOf(error);
      result.isError = true;
    }
    result.text = clip(result.text, MAX_RESULT_CHARACTERS) || '(no output)';
    const { callId, isError, text } = result;
    const preview = clip(text, PREVIEW_CHARACTERS);
    this.#host.send({ type: 'tool-ended', callId, isError, characters: text.length, preview });
    return result;
  }

  async #obtainPermission({ name, input }: ToolCall, access: Access): Promise<void> {
    const decision = decide(this.#spec.permissions, name, access);
    if (decision.verdict === 'allow') return;
    if (decision.verdict === 'deny') throw new Error(`${name} was denied: ${decision.reason}.`);

    const request = this.#host.ask('approve', { tool: name, input, reason: decision.reason });
    const answer = await this.#activity.wait('waitingForApproval', request);
    this.#activity.resume();
    await this.#host.ask('slot', null);
    if (answer === 'denied') throw new Error(`The user denied this ${name} call. Do not try it again in another form.`);
    if (answer === 'nobody-to-ask') {
      throw new Error(
        `${name} was denied: it needs approval because ${decision.reason}, and there is nobody to ask. ` +
          `Go on without it, and tell the user that --allowed-tools ${name} or --permission-mode ${decision.allowedBy} allows it.`,
      );
    }
  }

  #contextFor(path: string): ToolContext {
    return {
      agentId: this.#spec.id,
      cwd: this.#spec.cwd,
      path,
      signal: this.#stop.signal,
      seenFiles: this.#seenFiles,
      host: this.#host,
      activity: this.#activity,
    };
  }
}
