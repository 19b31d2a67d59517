import type { AgentEvent } from '../machines/agent.ts';
import { callsOf, type Reply, type ToolCall, type ToolResult } from '../machines/conversation.ts';
import { MAX_RESULT_CHARACTERS, shortened } from '../machines/excerpt.ts';
import type { AgentSpec, Service, Services, Settled, Wait } from '../machines/protocol.ts';
import type { CallResult } from '../machines/steps.ts';
import { clip, messageOf } from '../machines/text.ts';
import { Activity } from './activity.ts';
import { type Assessment, Gate } from './gate.ts';
import type { CallHost, HostLink } from './host-link.ts';
import { digestOf, outputPath } from './output-paths.ts';
import type { ToolRegistry } from './registry.ts';
import type { PreparedCall } from './tool.ts';

type Outcome = Omit<CallResult, 'call'>;

/** Runs the calls of one turn: checked, permitted, and side by side unless they change files. */
export class CallRunner {
  readonly #spec: AgentSpec;
  readonly #registry: ToolRegistry;
  readonly #host: HostLink;
  readonly #report: (event: AgentEvent) => void;
  readonly #activity: Activity;
  readonly #gate: Gate;
  readonly #stop = new AbortController();
  readonly #seenFiles: Map<string, string>;

  constructor(spec: AgentSpec, registry: ToolRegistry, host: HostLink, report: (event: AgentEvent) => void) {
    this.#spec = spec;
    this.#registry = registry;
    this.#host = host;
    this.#report = report;
    this.#activity = new Activity(report);
    this.#gate = new Gate(spec);
    this.#seenFiles = new Map(spec.past?.seenFiles);
  }

  readonly save = (text: string): string => {
    const path = outputPath(this.#spec, digestOf().update(text));
    this.#host.send({ type: 'save-output', path, text });
    return path;
  };

  /** A call that changes files starts after all earlier calls but delegations, and before all later ones. */
  async run(reply: Reply, settled: Settled = []): Promise<void> {
    const known = new Map(settled.map((result) => [result.call, result]));
    let lastChange: Promise<unknown> | undefined;
    let sinceLastChange: Promise<unknown>[] = [];
    const pending = callsOf(reply.parts).map((call, position) => {
      const earlier = known.get(position);
      if (earlier && !earlier.awaitsHooks) return this.#adopt(call, earlier);
      const prepared = this.#registry.prepare(call);
      const attempt = (host: CallHost): Promise<Outcome> =>
        earlier ? this.#afterHooks(call, earlier, host) : this.#attempt(call, prepared, host);
      const changesFiles = prepared.order === 'alone';
      const turn = changesFiles ? Promise.all([lastChange, ...sinceLastChange]) : Promise.resolve(lastChange);
      const result = turn.then(() => this.#activity.run(() => this.#runOne(call, position, attempt)));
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

  #adopt({ id: callId }: ToolCall, { isRecorded, ...result }: Settled[number]): ToolResult {
    if (!isRecorded) this.#host.send({ type: 'tool-ended', result, durationMs: 0 });
    return { callId, text: result.text, isError: result.isError };
  }

  async #runOne(call: ToolCall, position: number, attempt: (host: CallHost) => Promise<Outcome>): Promise<ToolResult> {
    const startedAt = performance.now();
    this.#host.send({ type: 'tool-started', call: position });
    const outcome = await attempt(this.#host.forCall(position)).catch(asOutcome);
    const text = shortened(outcome.text, MAX_RESULT_CHARACTERS, this.save) || '(no output)';
    const durationMs = Math.round(performance.now() - startedAt);
    // Only the actor can tell: until it has heard of a stop, it goes on to use the result.
    const isBrokenOff = outcome.isError && this.#stop.signal.aborted;
    this.#host.send({ type: 'tool-ended', result: { ...outcome, call: position, text }, durationMs, isBrokenOff });
    return { callId: call.id, text, isError: outcome.isError };
  }

  async #attempt(asked: ToolCall, asPrepared: PreparedCall, host: CallHost): Promise<Outcome> {
    const { hooks, id: agentId, cwd } = this.#spec;
    const signal = this.#stop.signal;
    signal.throwIfAborted();
    if (asPrepared.fault) throw asPrepared.fault;
    const before = hooks.before ? await this.#consultHooks(host, 'beforeTool', asked) : undefined;
    // What a hook has rewritten is checked like anything else.
    const call = before?.input ? { ...asked, input: before.input } : asked;
    const prepared = before?.input ? this.#registry.prepare(call) : asPrepared;
    if (prepared.fault) throw prepared.fault;

    const assessment = await this.#gate.assess(call, prepared, host, before);
    if (assessment.decision.verdict !== 'allow') await this.#obtainPermission(host, call, assessment);
    const { path, mayShow } = assessment;
    const context = {
      agentId,
      cwd,
      path,
      mayShow,
      signal,
      seenFiles: this.#seenFiles,
      host,
      activity: this.#activity,
    };
    let outcome: Outcome;
    try {
      outcome = { text: await prepared.run(context), isError: false };
    } catch (error) {
      outcome = asOutcome(error);
    }
    if (hooks.after) outcome = await this.#afterHooks(call, outcome, host);
    const version = this.#seenFiles.get(path);
    if (version) outcome.seen = [path, version];
    return before?.context ? { ...outcome, text: `${outcome.text}\n\n${before.context}` } : outcome;
  }

  async #afterHooks(call: ToolCall, { text, isError }: Outcome, host: CallHost): Promise<Outcome> {
    return { text: await this.#consultHooks(host, 'afterTool', { call, text, isError }), isError };
  }

  /** A hook that asks a model is an agent, and needs this one's slot. */
  async #consultHooks<S extends Service>(
    host: CallHost,
    service: S,
    input: Services[S]['input'],
  ): Promise<Services[S]['output']> {
    const answer = host.ask(service, input);
    return this.#spec.hooks.useModels ? this.#waitOutside(host, 'waitingForChildren', answer) : answer;
  }

  async #waitOutside<T>(host: CallHost, wait: Wait, answer: Promise<T>): Promise<T> {
    try {
      return await this.#activity.wait(wait, answer);
    } finally {
      this.#activity.resume();
      await host.ask('slot', null);
    }
  }

  async #obtainPermission(
    host: CallHost,
    { id: callId, name, input }: ToolCall,
    { decision, rule }: Assessment,
  ): Promise<void> {
    if (decision.verdict === 'deny') throw new Error(`${name} was denied: ${decision.reason}.`);
    if (decision.verdict === 'allow') return;
    const { reason, allowedBy, isRoutine } = decision;
    const request = host.ask('approve', { callId, tool: name, input, reason, rule, isRoutine });
    const answer = await this.#waitOutside(host, 'waitingForApproval', request);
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
