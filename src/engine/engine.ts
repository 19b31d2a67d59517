import { basename } from 'node:path';
import type { Clock } from '../../machines/calls/clock.ts';
import { Ranker } from '../../machines/supervisor/ranker.ts';
import { messageOf } from '../../machines/text.ts';
import type { Diagnostic } from '../definitions/definition.ts';
import { TroupeError } from '../errors.ts';
import { realClock } from '../gateway/clock.ts';
import { Gateway } from '../gateway/gateway.ts';
import { parseHooks } from '../hooks/config.ts';
import type { Item } from '../journal/plan.ts';
import { DEFAULTS, type EngineOptions, type MapOptions, type RunOptions, type Settings } from '../options.ts';
import { parseEngineOptions, parseRunOptions } from '../parse-options.ts';
import { createGit } from '../services/git.ts';
import { Sandbox } from '../services/sandbox.ts';
import { Sweeper } from '../services/sweeper.ts';
import { Worktrees } from '../services/worktrees.ts';
import type { CastingSources } from './casting.ts';
import { type Conversation, type ConversationOptions, createConversation } from './conversation.ts';
import { Director } from './director.ts';
import { LiveWorkspace } from './live-workspace.ts';
import { loadPolicy } from './policies.ts';
import type { RunLog } from './run.ts';
import { type Run, startRun, stopForJournal } from './run-handle.ts';
import { Starter } from './starter.ts';
import { type LiveActor, Threads } from './threads.ts';
import { createToolbox } from './toolbox.ts';

/** Serves many runs at once, on shared threads, slots and connections. Once idle, it keeps no process alive. */
export interface Engine extends AsyncDisposable {
  /** The options that it was given, over the settings that it found. */
  readonly settings: Readonly<Settings>;
  /** Problems in agent files and settings. */
  readonly diagnostics: readonly Diagnostic[];
  /** Throws a `TroupeError` at once if the run cannot start. */
  run<Output = unknown>(task: string, options?: RunOptions<Output>): Run<Output>;
  /**
   * Gives each item to an agent of its own, with `prompt` as its task and the item in place of `{item}`. It is one run,
   * whose result has `items`. `agent`, `maxTurns` and the schema are each item's. Throws a `TroupeError` at once if it cannot start.
   */
  map<Output = unknown>(prompt: string, items: Item[], options?: MapOptions<Output>): Run<Output>;
  /**
   * Goes on with a run in `journalDir`, by its id, the start of its id, or `last`. It has the settings that it was given,
   * under those of this engine and of `options`. Throws a `TroupeError` at once if it cannot.
   */
  resume<Output = unknown>(id: string, options?: RunOptions<Output>): Run<Output>;
  /** Many turns with one root agent. Nothing runs until the first is said. */
  conversation(options?: ConversationOptions): Conversation;
  /** Asks each thread what its actors are doing. */
  inspect(): Promise<LiveActor[]>;
  /** Hides the providers' keys in a text. */
  redact(text: string): string;
  /** Cancels all runs, waits for their results, and ends the threads and connections. */
  close(): Promise<void>;
}

/** Rejects with a `TroupeError` if the options are wrong. It prints nothing, and reads only the folders that it is given. */
export function createEngine(options: EngineOptions = {}): Promise<Engine> {
  return createEngineOn(realClock(), options);
}

export async function createEngineOn(clock: Clock, given: EngineOptions): Promise<Engine> {
  const options = parseEngineOptions(given);
  const sources = await loadSources(options, clock);
  const { workspace, gateway } = sources;
  const { settings: engineSettings, site } = workspace.current;
  const { maxConcurrent, ...threadOptions } = { ...DEFAULTS, ...engineSettings };
  const runs = new Map<RunLog, Run>();
  const createPolicy = await loadPolicy(engineSettings.policy ?? 'default', site.cwd);
  const ranker = new Ranker(createPolicy(), (fault) => {
    for (const log of runs.keys()) log.warn(`${fault} From here on, depth-first decides in its place.`);
  });
  const threads = new Threads(threadOptions);
  const env = gateway.keylessEnv;
  const sweeper = new Sweeper(env);
  const sandbox = new Sandbox(env, engineSettings.sandbox ?? true);
  const stage = {
    ...sources,
    maxConcurrent,
    threads,
    sweeper,
    sandbox,
    worktrees: new Worktrees(createGit(env), site.troupeHome),
  };
  const director = new Director(ranker, stage);
  let closing: Promise<void> | undefined;

  const starterWith = (onFault: (error: unknown) => void): Starter =>
    new Starter(stage, options, engineSettings, onFault);

  function start<Output>(
    open: (starter: Starter, own: RunOptions) => RunLog,
    given: RunOptions<Output> = {},
  ): Run<Output> {
    if (closing) throw new TroupeError('ENGINE_CLOSED', 'This engine is closed. Create another one.');
    const { signal, ...own } = parseRunOptions(given);
    const log: RunLog = open(
      starterWith((error) => stopForJournal(log, director, error)),
      own,
    );
    const run = startRun(log, director, threads, signal);
    runs.set(log, run);
    void run.result.then(() => runs.delete(log));
    return run as Run<Output>;
  }

  function close(): Promise<void> {
    closing ??= shutDown();
    return closing;
  }

  async function shutDown(): Promise<void> {
    for (const run of runs.values()) run.cancel();
    await Promise.all([...runs.values()].map((run) => run.result));
    await Promise.all([threads.close(), gateway.close(), sweeper.close()]);
  }

  return {
    settings: engineSettings,
    get diagnostics(): Diagnostic[] {
      return workspace.current.diagnostics;
    },
    run: (task, runOptions) =>
      start((starter, own) => starter.begin(typeof task === 'string' ? task : '', own), runOptions),
    map(prompt, items, mapOptions) {
      const { followUp, ...runOptions } = mapOptions ?? {};
      return start((starter, own) => starter.beginMap(prompt, items, own, followUp), runOptions);
    },
    resume: (id, runOptions) => start((starter, own) => starter.resume(String(id), own), runOptions),
    conversation: (conversationOptions) =>
      createConversation(conversationOptions ?? {}, start, (id) => basename(starterWith(() => undefined).folderOf(id))),
    inspect: () => threads.inspect(),
    redact: gateway.secrets.redact,
    close,
    [Symbol.asyncDispose]: close,
  };
}

async function loadSources(options: EngineOptions, clock: Clock): Promise<CastingSources> {
  const toolbox = await createToolbox(options);
  const customTools = [...toolbox].filter(([, { custom }]) => custom).map(([name]) => name);
  const workspace = new LiveWorkspace(options, customTools);
  const { settings, site } = workspace.current;
  const { providers = {}, models = {}, idleTimeoutMs = DEFAULTS.idleTimeoutMs, model } = settings;
  try {
    parseHooks(settings.hooks);
  } catch (error) {
    throw new TroupeError('INVALID_OPTION', `hooks: ${messageOf(error)}`, 'hooks');
  }
  const gateway = new Gateway({ env: site.env, providers, models, idleTimeoutMs, clock });
  if (model !== undefined) gateway.model(model);
  return { workspace, toolbox, gateway };
}
