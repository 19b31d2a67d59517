import type { AgentEvent } from '../machines/agent.ts';
import { callsOf, type Reply, type ToolCall, type ToolResult } from '../machines/conversation.ts';
import { type Access, decide } from '../machines/permissions.ts';
import type { AgentSpec } from '../machines/protocol.ts';
import { clip, messageOf } from '../machines/text.ts';
import type { Verdict } from '../machines/tool-filters.ts';
import { Activity } from './activity.ts';
import type { HostLink } from './host-link.ts';
import { locate, withinProject } from './paths.ts';
import type { ToolRegistry } from './registry.ts';
import { pathJudge, verdictOnCall } from './scopes.ts';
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
      const scopes = this.#spec.scopes[call.name];
      const judge = scopes && prepared.access !== 'execute' ? await pathJudge(scopes, this.#spec.scopeRoot) : undefined;
      const verdict = scopes ? verdictOnCall(scopes, call, prepared, judge?.(path)) : 'allow';
      await this.#obtainPermission(call, this.#accessOf(prepared, path, inProject), verdict);
      // A search that was approved for a folder is not asked about again for each file in it.
      const mayShow = (found: string): boolean => !judge || [verdict, 'allow'].includes(judge(found));
      result.text = await prepared.run(this.#contextFor(path, mayShow));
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

  async #obtainPermission({ name, input }: ToolCall, access: Access, verdict: Verdict): Promise<void> {
    const decision = decide(this.#spec.permissions, name, access, verdict);
    if (decision.verdict === 'allow') return;
    if (decision.verdict === 'deny') throw new Error(`${name} was denied: ${decision.reason}.`);

    const request = this.#host.ask('approve', { tool: name, input, reason: decision.reason });
    const answer = await this.#activity.wait('waitingForApproval', request);
    this.#activity.resume();
    await this.#host.ask('slot', null);
    if (answer === 'denied') throw new Error(`The user denied this ${name} call. Do not try it again in another form.`);
    if (answer === 'nobody-to-ask') {
      const { allowedBy, reason } = decision;
      const fix = allowedBy
        ? `--allowed-tools ${name} or --permission-mode ${allowedBy} allows it`
        : 'it needs a terminal';
      throw new Error(
        `${name} was denied: it needs approval because ${reason}, and there is nobody to ask. ` +
          `Go on without it, and tell the user that ${fix}.`,
      );
    }
  }

  #accessOf({ access: kind }: PreparedCall, path: string, inProject: string | null): Access {
    if (kind === 'none' || kind === 'execute') return { kind };
    return {
      kind,
      path: inProject,
      isOwn: this.#spec.ownFolders[kind].some((folder) => withinProject(folder, path) !== null),
    };
  }

  #contextFor(path: string, mayShow: (path: string) => boolean): ToolContext {
    return {
      mayShow,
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
