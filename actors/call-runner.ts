import type { AgentEvent } from '../machines/agent.ts';
import { callsOf, type Reply, type ToolCall, type ToolResult } from '../machines/conversation.ts';
import type { AgentSpec, Service, Services } from '../machines/protocol.ts';
import { clip, messageOf } from '../machines/text.ts';
import { Activity } from './activity.ts';
import { type Assessment, Gate } from './gate.ts';
import type { HostLink } from './host-link.ts';
import type { ToolRegistry } from './registry.ts';
import type { PreparedCall } from './tool.ts';

/** Built-in tools keep well under this. It bounds other tools and subagents' reports. */
const MAX_RESULT_CHARACTERS = 150_000;
const PREVIEW_CHARACTERS = 1000;

type Outcome = Pick<ToolResult, 'text' | 'isError'>;

/** Runs the calls of one turn: checked, permitted, and side by side unless they change files. */
export class CallRunner {
  readonly #spec: AgentSpec;
  readonly #registry: ToolRegistry;
  readonly #host: HostLink;
  readonly #report: (event: AgentEvent) => void;
  readonly #activity: Activity;
  readonly #gate: Gate;
  readonly #stop = new AbortController();
  readonly #seenFiles = new Map<string, string>();

  constructor(spec: AgentSpec, registry: ToolRegistry, host: HostLink, report: (event: AgentEvent) => void) {
    this.#spec = spec;
    this.#registry = registry;
    this.#host = host;
    this.#report = report;
    this.#activity = new Activity(report);
    this.#gate = new Gate(spec, () => host.ask('isSandboxed', null));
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
    const callId = call.id;
    this.#host.send({ type: 'tool-started', callId });
    const { text: whole, isError } = await this.#attempt(call, prepared).catch(asOutcome);
    const text = clip(whole, MAX_RESULT_CHARACTERS) || '(no output)';
    this.#host.send({
      type: 'tool-ended',
      callId,
      isError,
      characters: text.length,
      preview: clip(text, PREVIEW_CHARACTERS),
    });
    return { callId, text, isError };
  }

  async #attempt(asked: ToolCall, asPrepared: PreparedCall): Promise<Outcome> {
    const { hooks, id: agentId, cwd } = this.#spec;
    const signal = this.#stop.signal;
    signal.throwIfAborted();
    if (asPrepared.fault) throw asPrepared.fault;
    const before = hooks.before ? await this.#consultHooks('beforeTool', asked) : undefined;
    // What a hook has rewritten is checked like anything else.
    const call = before?.input ? { ...asked, input: before.input } : asked;
    const prepared = before?.input ? this.#registry.prepare(call) : asPrepared;
    if (prepared.fault) throw prepared.fault;

    const assessment = await this.#gate.assess(call, prepared, before?.decision);
    if (assessment.decision.verdict !== 'allow') await this.#obtainPermission(call, assessment);
    const { path, mayShow } = assessment;
    const context = {
      agentId,
      cwd,
      path,
      mayShow,
      signal,
      seenFiles: this.#seenFiles,
      host: this.#host,
      activity: this.#activity,
    };
    let outcome: Outcome;
    try {
      outcome = { text: await prepared.run(context), isError: false };
    } catch (error) {
      outcome = asOutcome(error);
    }
    if (hooks.after) outcome.text = await this.#consultHooks('afterTool', { call, ...outcome });
    return before?.context ? { ...outcome, text: `${outcome.text}\n\n${before.context}` } : outcome;
  }

  /** A hook that asks a model is an agent, and needs this one's slot. */
  async #consultHooks<S extends Service>(service: S, input: Services[S]['input']): Promise<Services[S]['output']> {
    const answer = this.#host.ask(service, input);
    return this.#spec.hooks.useModels ? this.#waitOutside('waitingForChildren', answer) : answer;
  }

  async #waitOutside<T>(wait: 'waitingForApproval' | 'waitingForChildren', answer: Promise<T>): Promise<T> {
    try {
      return await this.#activity.wait(wait, answer);
    } finally {
      this.#activity.resume();
      await this.#host.ask('slot', null);
    }
  }

  async #obtainPermission({ name, input }: ToolCall, { decision, rule }: Assessment): Promise<void> {
    if (decision.verdict === 'deny') throw new Error(`${name} was denied: ${decision.reason}.`);
    if (decision.verdict === 'allow') return;
    const { reason, allowedBy, isRoutine } = decision;
    const request = this.#host.ask('approve', { tool: name, input, reason, rule, isRoutine });
    const answer = await this.#waitOutside('waitingForApproval', request);
    if (answer === 'denied') throw new Error(`The user denied this ${name} call. Do not try it again in another form.`);
    if (answer === 'allowed') return;
    const fix = allowedBy
      ? `--allowed-tools '${clip(rule, 200)}' or --permission-mode ${allowedBy} allows it`
      : 'it needs a terminal';
    throw new Error(
      `${name} was denied: it needs approval because ${reason}, and there is nobody to ask. ` +
        `Go on without it, and tell the user that ${fix}.`,
    );
  }
}

function asOutcome(error: unknown): Outcome {
  return { text: messageOf(error), isError: true };
}
