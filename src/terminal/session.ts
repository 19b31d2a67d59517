import { setTimeout as sleep } from 'node:timers/promises';
import {
  type AgentStore,
  type Conversation,
  clip,
  type Engine,
  openAgents,
  type PermissionMode,
  type Run,
  totalUsage,
  type Usage,
  type WorkspaceOptions,
} from '../index.ts';
import { Activity } from './activity.ts';
import type { Display } from './display.ts';
import type { LiveEngine } from './live-engine.ts';
import { Narrator } from './narrator.ts';
import type { Questions } from './questions.ts';

export interface Turn {
  run: Run;
  narrator: Narrator;
  startedAt: number;
  /** The agents that have had a part in it. */
  agentIds: Set<string>;
  isStopping: boolean;
}

/** Keeps the clocks in the tree going. */
const TICK_MS = 100;
const LONGEST_ASIDE = 30_000;
const SWARM_NOTE =
  'Swarm mode: where the work splits into independent items, hand them all to one AgentSwarm call, then merge the reports.';

/** The conversation with the main agent, and the agents that the user has called directly beside it. */
export class Session {
  readonly display: Display;
  readonly questions: Questions;
  turn: Turn | undefined;
  permissionMode: PermissionMode;
  isSwarm = false;
  /** As last read from disk. */
  agents: AgentStore;
  /** The latest turn of each, by run id. */
  readonly runs = new Map<string, Run>();
  readonly #activities = new Map<string, Activity>();
  readonly #warnings = new Set<string>();
  readonly #engines: LiveEngine;
  #engine: Engine;
  #conversation: Conversation;
  #isRecorded = false;
  /** What agents that were called directly have said, for the main agent's next turn. */
  #asides: string[] = [];

  constructor(
    engines: LiveEngine,
    engine: Engine,
    public options: WorkspaceOptions,
    public model: string,
  ) {
    this.display = engines.display;
    this.questions = engines.questions;
    this.#engines = engines;
    this.#engine = engine;
    this.permissionMode = this.modeInSettings;
    this.agents = openAgents(options);
    this.#conversation = engine.conversation();
  }

  get conversationId(): string | undefined {
    return this.#isRecorded ? this.#conversation.id : undefined;
  }

  get modeInSettings(): PermissionMode {
    return this.#engine.settings.permissionMode ?? 'default';
  }

  get usage(): Usage {
    return totalUsage([...this.runs.values()].flatMap((run) => Object.values(run.snapshot().agents)));
  }

  /** The agents that can be called by name. */
  get callable(): { name: string; description: string }[] {
    return this.agents.list().filter(({ enabled, shadowed }) => enabled && !shadowed);
  }

  reload(): void {
    this.agents = openAgents(this.options);
  }

  /** Between turns, takes the conversation over to the settings and the trust as they now are. */
  async followSettings(): Promise<void> {
    const engine = await this.#engines.open(this.options, this.model);
    if (engine === this.#engine) return;
    const hasChosenMode = this.permissionMode !== this.modeInSettings;
    this.#engine = engine;
    if (!hasChosenMode) this.permissionMode = this.modeInSettings;
    this.#conversation = engine.conversation({ resume: this.conversationId });
    this.reload();
    this.display.refresh(true);
  }

  activityOf(run: Run, agentId: string): Activity {
    const key = `${run.id}/${agentId}`;
    const activity = this.#activities.get(key) ?? new Activity((text) => this.display.redact(text));
    this.#activities.set(key, activity);
    return activity;
  }

  /** Starts afresh, or goes on with a recorded run. */
  restart(resume?: string): void {
    this.requireIdle();
    this.#conversation = this.#engine.conversation({ resume });
    this.#isRecorded = resume !== undefined;
    this.#asides = [];
    this.runs.clear();
    this.#activities.clear();
  }

  requireIdle(): void {
    if (this.turn) throw new Error('That has to wait until this turn ends. Esc interrupts it.');
  }

  /** Starts a turn, or steers the one that is running. */
  async say(message: string, isSwarm = this.isSwarm): Promise<void> {
    const notes = isSwarm ? [SWARM_NOTE] : [];
    const steering = [message, ...this.#mentionNotes(message), ...notes].join('\n\n');
    do {
      if (await this.#steer(steering)) return;
      await this.followSettings();
    } while (this.turn);
    // At the start of a turn, the conversation itself sees to a name that comes first.
    const rest = message.replace(/^@\S+/, (word) =>
      this.callable.some(({ name }) => word === `@${name}`) ? '' : word,
    );
    const text = [message, ...this.#mentionNotes(rest), ...notes, ...this.#asides].join('\n\n');
    const run = this.#conversation.say(text, this.#turnOptions);
    this.#isRecorded = true;
    this.#asides = [];
    await this.#follow(run);
  }

  /** One agent works alone on the task, in a run of its own. */
  async call(name: string, task: string): Promise<void> {
    if (!this.turn) await this.followSettings();
    if (this.turn) return this.say(`@${name} ${task}`);
    const run = this.#engine.run(`@${name} ${task}`, this.#turnOptions);
    await this.#follow(run);
    const { text, status } = await run.result;
    const aside = `Before this message, I asked the agent ${name}: ${task}\nIts answer (${status}):\n${text}`;
    if (text) this.#asides.push(clip(aside, LONGEST_ASIDE));
  }

  interrupt(): void {
    if (!this.turn) return;
    this.turn.isStopping = true;
    this.turn.run.cancel();
  }

  /** Resolves once no turn is running. */
  async stop(): Promise<void> {
    while (this.turn) {
      this.interrupt();
      await sleep(TICK_MS);
    }
  }

  /** Resolves to false if no turn took the message. */
  async #steer(text: string): Promise<boolean> {
    while (this.turn) {
      const { run, isStopping } = this.turn;
      const delivery = isStopping ? 'ended' : await run.send(text);
      if (delivery === 'full') throw new Error('Not sent: the agent has too many unread messages.');
      if (delivery === 'sent') {
        this.display.say('Sent. The agent reads it before its next step.', 'gray');
        return true;
      }
      // It is ending, so this is the next turn.
      await sleep(TICK_MS);
    }
    return false;
  }

  #mentionNotes(message: string): string[] {
    const words = message.toLowerCase().split(/[\s,;:!?()]+|\.(?!\S)/);
    return this.callable
      .filter(({ name }) => words.includes(`@${name.toLowerCase()}`))
      .map(({ name }) => `@${name} is a subagent: call Agent with subagent_type "${name}" for it.`);
  }

  get #turnOptions(): { model: string; permissionMode: PermissionMode } {
    return { model: this.model, permissionMode: this.permissionMode };
  }

  async #follow(run: Run): Promise<void> {
    const { display } = this;
    const narrator = new Narrator(display, this.#warnings);
    const turn = { run, narrator, startedAt: Date.now(), agentIds: new Set(['1']), isStopping: false };
    const ticker = setInterval(() => display.refresh(), TICK_MS);
    this.turn = turn;
    this.runs.set(run.id, run);
    try {
      for await (const event of run.events()) {
        const activity = 'agentId' in event ? this.activityOf(run, event.agentId) : undefined;
        if (event.type === 'agent_queued') turn.agentIds.add(event.agentId);
        narrator.take(event, activity);
        activity?.take(event);
      }
      narrator.conclude(await run.result);
    } finally {
      clearInterval(ticker);
      this.turn = undefined;
      display.refresh(true);
    }
    this.reload();
  }
}
