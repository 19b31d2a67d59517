import { type NewSessionResponse, type PromptResponse, RequestError } from '@agentclientprotocol/sdk';
import {
  type Conversation,
  createEngine,
  describeEnding,
  type Engine,
  type EngineOptions,
  factsOf,
  oneLine,
  openAgents,
  type PermissionMode,
  type Run,
  stricterMode,
  TroupeError,
} from '../../index.ts';
import { SIMULATED } from '../../presentation/results.ts';
import type { ServerOptions } from '../channel.ts';
import { problemsIn } from '../problems.ts';
import type { Editor } from './editor.ts';
import { INTERNAL_ERROR, stopReasonOf } from './endings.ts';
import { modesOnOffer } from './modes.ts';
import { Turn } from './turn.ts';

export type SessionOptions = ServerOptions & { cwd: string };

/** One conversation, on an engine of its own, since an engine has one folder and one set of MCP servers. */
export class Session {
  readonly id: string;
  readonly engine: Engine;
  readonly #options: SessionOptions;
  readonly #editor: Editor;
  readonly #conversation: Conversation;
  readonly #modes: ReturnType<typeof modesOnOffer>;
  #mode: PermissionMode;
  #isNew = true;
  #current: { turn: Turn; mode: PermissionMode; stop: AbortController } | undefined;

  /** `resume` is the id of a recorded run. */
  static async open(options: SessionOptions, editor: Editor, resume: string | undefined): Promise<Session> {
    const approve: EngineOptions['approve'] = (request, { signal }) =>
      session.#current?.turn.ask(request, signal) ?? false;
    const session: Session = new Session(await createEngine({ ...options, approve }), options, editor, resume);
    return session;
  }

  private constructor(engine: Engine, options: SessionOptions, editor: Editor, resume: string | undefined) {
    [this.engine, this.#options, this.#editor] = [engine, options, editor];
    // What a recorded run was once allowed does not carry over.
    this.#conversation = engine.conversation({ resume, allowedTools: [], permissions: { allow: [] } });
    this.id = this.#conversation.id;
    this.#mode = engine.settings.permissionMode ?? 'default';
    this.#modes = modesOnOffer(options.permissionMode, this.#mode);
  }

  /** Each agent is a command, since `/name` gives it the task. */
  introduce(): NewSessionResponse {
    const { journalDir: _, ...workspace } = this.#options;
    const availableCommands = openAgents(workspace)
      .offered()
      .map(({ name, description }) => ({ name, description: oneLine(description), input: { hint: 'the task' } }));
    // An editor drops updates for a session that it has not heard of yet.
    setImmediate(() => this.#editor.update(this.id, { sessionUpdate: 'available_commands_update', availableCommands }));
    return { sessionId: this.id, modes: { currentModeId: this.#mode, availableModes: this.#modes } };
  }

  /** A run keeps the mode that it began with, so a stricter one has to stop it. */
  setMode(wanted: string): void {
    const mode = this.#modes.find(({ id }) => id === wanted)?.id;
    if (!mode) {
      const choices = this.#modes.map(({ id }) => id).join(', ');
      throw new TroupeError('INVALID_OPTION', `The mode "${wanted}" is not on offer. Use one of: ${choices}.`);
    }
    this.#mode = mode;
    if (!this.#current || mode === this.#current.mode) return;
    const isStricter = stricterMode(mode, this.#current.mode) === mode;
    if (isStricter) this.cancel();
    const effect = isStricter
      ? 'The turn is stopped, since it began in a looser mode'
      : 'The new mode applies from the next prompt';
    this.#editor.warn(this.id, `${effect}.`);
  }

  async prompt(task: string, signal: AbortSignal): Promise<PromptResponse> {
    const [mode, stop] = [this.#mode, new AbortController()];
    const stopped = AbortSignal.any([signal, stop.signal]);
    const run = this.#conversation.say(task, { permissionMode: mode, signal: stopped });
    const turn = new Turn(run, {
      editor: this.#editor,
      cwd: this.#options.cwd,
      windowOf: (model) => this.#windowOf(model),
    });
    this.#current = { turn, mode, stop };
    if (this.#isNew) for (const note of this.#openingNotes(run)) this.#editor.warn(this.id, note);
    this.#isNew = false;
    const result = await turn.follow().finally(() => {
      this.#current = undefined;
    });
    const stopReason = stopped.aborted ? 'cancelled' : stopReasonOf(result);
    if (stopReason) return { stopReason };
    const data = { status: result.status, reason: 'reason' in result ? result.reason : undefined };
    throw new RequestError(INTERNAL_ERROR, `The run ${describeEnding(result)}`, data);
  }

  /** Stops the turn, or one subagent and all below it. */
  cancel(agentId?: string): void {
    if (agentId === undefined) this.#current?.stop.abort();
    else this.#current?.turn.run.cancel(agentId);
  }

  #openingNotes(run: Run): string[] {
    return [...problemsIn(this.engine.diagnostics), ...(run.snapshot().simulated ? [SIMULATED] : [])];
  }

  #windowOf(model: string): number | undefined {
    const { contextWindow = Infinity, models } = this.engine.settings;
    const window = Math.min(contextWindow, factsOf(model, models).contextWindow ?? Infinity);
    return window === Infinity ? undefined : window;
  }
}
