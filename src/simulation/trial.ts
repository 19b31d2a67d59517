import { randomLcg } from 'd3-random';
import { Traffic } from '../../machines/calls/queued-call.ts';
import type { Policy } from '../../machines/policies/policy.ts';
import { drive } from '../../machines/supervisor/drive.ts';
import { Ranker } from '../../machines/supervisor/ranker.ts';
import type { Effect } from '../../machines/supervisor/signals.ts';
import { Supervisor } from '../../machines/supervisor/supervisor.ts';
import { TroupeError } from '../errors.ts';
import type { Track } from '../journal/tracks.ts';
import { emptyOutcome, type Outcome } from './measures.ts';
import { type Part, Player, type World } from './player.ts';
import { ModelledProvider } from './provider.ts';
import type { AgentScript, RunScript, Scenario } from './scenario.ts';
import { VirtualClock } from './virtual-clock.ts';

/** Providers cache nothing shorter. */
export const LEAST_PREFIX_TOKENS = 1024;
export const REPLY_TOKENS = 32_000;

/** Plays one scenario under the engine's own supervisor and rate control, on a virtual clock. A run's id is its position. */
export class Trial {
  /** Of the run that is watched. */
  readonly tracks: Track[] = [];
  readonly #scenario: Scenario;
  readonly #watchedRun: string;
  readonly #clock: VirtualClock;
  readonly #world: World;
  readonly #outcome: Outcome = emptyOutcome();
  readonly #players = new Map<string, Player>();
  readonly #tracks = new Map<Player, Track>();

  /** `createPolicy` can look up any live agent's script. */
  constructor(
    scenario: Scenario,
    createPolicy: (scriptOf: (key: string) => AgentScript | undefined) => Policy,
    watchedRun = -1,
  ) {
    const { limits, provider, seed } = scenario;
    const ranker = new Ranker(
      createPolicy((key) => this.#players.get(key)?.part.script),
      (fault) => {
        throw new TroupeError('INVALID_OPTION', fault);
      },
    );
    const { maxTurns } = limits;
    const unlimited = { maxTokens: Infinity, timeoutMs: Infinity, contextWindow: Infinity };
    const budget = { ...unlimited, maxTurns, replyTokens: REPLY_TOKENS };
    const hasDiscount = provider.cacheMs > 0 && provider.price.cacheRead < provider.price.input;
    this.#scenario = scenario;
    this.#watchedRun = `${watchedRun}/`;
    this.#clock = new VirtualClock(randomLcg(seed));
    this.#world = {
      tell: drive(new Supervisor<Part>(limits.maxConcurrent, ranker), this.#clock, (effect) => this.#perform(effect)),
      partOf: (script, parent, awaitedAt) => ({
        type: script.type,
        item: script.item,
        model: 'model',
        budget,
        script,
        parent,
        awaitedAt,
      }),
      traffic: new Traffic(this.#clock),
      provider: new ModelledProvider(provider),
      price: provider.price,
      warms: (prefixTokens) => hasDiscount && prefixTokens >= LEAST_PREFIX_TOKENS,
    };
  }

  play(): Outcome {
    this.#expect(0);
    this.#clock.runOut();
    if (this.#players.size > 0) throw new Error(`The simulation stalled with ${this.#players.size} agents left.`);
    return { ...this.#outcome, ...this.#world.provider.ledger };
  }

  /** One arrival at a time, which keeps the clock's heap small. */
  #expect(index: number): void {
    const { runs } = this.#scenario;
    const run = runs[index];
    if (!run) return;
    this.#clock.after(run.arrivalMs - this.#clock.now(), () => {
      this.#begin(run, index);
      this.#expect(index + 1);
    });
  }

  #begin({ root, priority }: RunScript, index: number): void {
    const { limits: budget } = this.#scenario;
    const job = this.#world.partOf(root, undefined, 0);
    this.#world.tell({ type: 'run', runId: String(index), budget, priority, job });
  }

  #perform(effect: Effect<Part>): void {
    const player = this.#players.get(effect.agent) as Player;
    switch (effect.type) {
      case 'grant-turn':
        player.granted(effect);
        break;
      case 'accepted':
        this.#accept(effect);
        break;
      case 'refused':
        if (effect.reason !== 'stopping') this.#outcome.refusals++;
        player?.childEnded(effect.job, true);
        break;
      case 'start':
        player.proceed();
        break;
      case 'set-alarm':
        this.#clock.after(effect.at - this.#clock.now() + 1e-6, () => this.#world.tell({ ...effect, type: 'alarm' }));
        break;
      case 'stop':
        player.exit(effect.ending);
        break;
      case 'settled':
        this.#settle(player, effect);
        break;
      case 'grant-slot':
      case 'kill':
        break;
    }
  }

  #accept({ agent: key, id, job }: Effect<Part> & { type: 'accepted' }): void {
    const player = new Player(this.#world, key, job);
    this.#players.set(key, player);
    if (!key.startsWith(this.#watchedRun)) return;
    const [parentId, from] = [(job.parent && this.#tracks.get(job.parent)?.id) ?? null, this.#clock.now()];
    const track: Track = { id, parentId, type: job.type, description: '', status: 'completed', from, to: 0, spans: [] };
    this.#tracks.set(player, track);
    this.tracks.push(track);
    player.spans = track.spans;
    player.enter('queued');
  }

  #settle(player: Player, { agent: key, ending, workMs, queuedMs }: Effect<Part> & { type: 'settled' }): void {
    const [outcome, { part }, now] = [this.#outcome, player, this.#clock.now()];
    const track = this.#tracks.get(player);
    this.#players.delete(key);
    player.enter();
    if (track) Object.assign(track, { to: now, status: ending.status });
    outcome.agents++;
    outcome.workMs += workMs;
    outcome.queuedMs += queuedMs;
    if (ending.status !== 'completed') outcome.unfinishedAgents++;
    if (part.parent) part.parent.childEnded(part, false);
    else outcome.endedAt[Number.parseInt(key, 10)] = now;
  }
}
