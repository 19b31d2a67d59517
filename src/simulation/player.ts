import { type Caller, type Fault, QueuedCall, type Traffic } from '../../machines/calls/queued-call.ts';
import type { Ending } from '../../machines/ending.ts';
import type { Price } from '../../machines/prices.ts';
import type { Effect, Input, Job } from '../../machines/supervisor/signals.ts';
import type { Standing } from '../../machines/supervisor/standing.ts';
import type { Span } from '../journal/tracks.ts';
import { Itinerary } from './itinerary.ts';
import { type Client, clientOf, type ModelledProvider, type Response } from './provider.ts';
import type { AgentScript, ScriptedCall, Turn } from './scenario.ts';

export interface Part extends Job {
  script: AgentScript;
  parent: Player | undefined;
  /** The turn that its parent cannot take before it has ended. */
  awaitedAt: number;
}

/** What all players of one trial share. */
export interface World {
  tell(input: Input<Part>): void;
  partOf(script: AgentScript, parent: Player | undefined, awaitedAt: number): Part;
  traffic: Traffic;
  provider: ModelledProvider;
  price: Price;
  /** Whether siblings wait for a prefix of this size to be cached. */
  warms(prefixTokens: number): boolean;
}

type Grant = Effect<Part> & { type: 'grant-turn' };

const BYTES_PER_TOKEN = 4;
const COMPLETED: Ending = { status: 'completed' };
const CUT_OFF: Ending = { status: 'exhausted', reason: 'tokens' };
const FAILED: Ending = { status: 'failed', reason: 'provider', error: 'A scripted fault.' };

/** Stands in for one agent's actor and host. It follows its script, and makes no decision of its own. */
export class Player implements Caller {
  readonly prefix: string | undefined;
  standing!: Standing;
  inputTokens = 0;
  /** Set when it is watched. The last is still open. */
  spans: Span[] | undefined;
  readonly #world: World;
  readonly #key: string;
  readonly #client: Client;
  readonly #itinerary: Itinerary;
  #grant: Grant | undefined;
  #queued: QueuedCall | undefined;
  #isBeingServed = false;
  #cancelTimer: (() => void) | undefined;
  /** How many children each turn still waits for. Most agents have none, and a Map is large. */
  #awaited: Map<number, number> | undefined;
  #refused: AgentScript[] | undefined;
  #state: 'busy' | 'idle' | 'over' = 'busy';

  constructor(
    world: World,
    key: string,
    readonly part: Part,
  ) {
    const { script } = part;
    this.#world = world;
    this.#key = key;
    this.#client = clientOf(script);
    this.#itinerary = new Itinerary(script);
    this.prefix = world.warms(script.prefixTokens) ? script.type : undefined;
  }

  /** Takes the next turn, unless it has to wait for children. */
  proceed(): void {
    this.#takeOnRefusedWork();
    const { turn, position } = this.#itinerary;
    const mustWait = turn ? this.#awaited?.has(position) : Boolean(this.#awaited?.size);
    const wasIdle = this.#state === 'idle';
    this.#state = mustWait ? 'idle' : 'busy';
    if (mustWait) {
      if (!wasIdle) this.enter('children');
      if (!wasIdle) this.#world.tell({ type: 'lend-slot', agent: this.#key });
    } else if (!turn) this.exit(COMPLETED);
    else if (!turn.call) this.#act(turn);
    else {
      this.inputTokens = turn.call.inputTokens;
      this.enter('queued');
      this.resume();
    }
  }

  resume(): void {
    const { inputTokens } = this;
    const mostTokens = inputTokens + (BYTES_PER_TOKEN - 1) * Math.max(0, inputTokens - this.#client.cachedTokens);
    const [{ tell, price }, isResumed] = [this.#world, this.#queued !== undefined];
    tell({ type: 'ask-turn', agent: this.#key, inputTokens, mostTokens, price, isResumed });
  }

  granted(grant: Grant): void {
    if (this.#state === 'over') return;
    this.#grant = grant;
    this.standing = grant.standing;
    if (this.#queued) this.send();
    else {
      this.#queued = new QueuedCall(this.#world.traffic, this);
      this.#queued.start();
    }
  }

  wait(isThrottled: boolean): void {
    if (this.#grant) this.#world.tell({ type: 'spent', agent: this.#key, tokens: 0, returnsTurn: true });
    this.#grant = undefined;
    this.enter('queued');
    if (isThrottled) this.#world.tell({ type: 'throttled', agent: this.#key });
  }

  send(): void {
    const { provider, traffic } = this.#world;
    const call = this.#itinerary.turn?.call as ScriptedCall;
    const response = provider.request(this.#client, call, this.#grant?.outputTokens, traffic.clock.now());
    this.enter('model');
    if (response.type === 'reply') this.#receive(response, call);
    else if (response.type === 'fault') this.#fail(response.afterMs, { passes: response.passes, isRateLimit: false });
    else this.#fail(0, { passes: true, isRateLimit: true, retryAfterMs: response.retryAfterMs });
  }

  childEnded({ awaitedAt, script }: Part, wasRefused: boolean): void {
    const left = (this.#awaited?.get(awaitedAt) ?? 1) - 1;
    if (left > 0) this.#awaited?.set(awaitedAt, left);
    else this.#awaited?.delete(awaitedAt);
    if (wasRefused && !this.#refused?.push(script)) this.#refused = [script];
    if (left === 0 && this.#state === 'idle') this.proceed();
  }

  exit(ending: Ending): void {
    if (this.#state === 'over') return;
    this.#state = 'over';
    this.#cancelTimer?.();
    if (this.#isBeingServed) this.#world.provider.closed();
    this.#queued?.abort();
    this.#world.tell({ type: 'exited', agent: this.#key, ending });
  }

  /** Without a kind, it only ends the last span. */
  enter(kind?: Span['kind']): void {
    if (!this.spans) return;
    const [last, now] = [this.spans.at(-1), this.#world.traffic.clock.now()];
    if (last) last.to = now;
    if (last?.from === now) this.spans.pop();
    if (kind && this.spans.at(-1)?.kind !== kind) this.spans.push({ kind, from: now, to: now });
  }

  #receive({ firstTokenMs, totalMs, tokens, costUsd }: Response & { type: 'reply' }, call: ScriptedCall): void {
    const { provider, traffic, tell } = this.#world;
    const [queued, { outputTokens }] = [this.#queued as QueuedCall, tokens];
    const finish = (): void => {
      const isLast = this.#grant?.wrapUp;
      this.#isBeingServed = false;
      this.#grant = this.#queued = undefined;
      provider.closed();
      queued.served();
      tell({
        type: 'spent',
        agent: this.#key,
        tokens: call.inputTokens + outputTokens,
        outputTokens,
        cost: costUsd,
        isAnswer: this.#itinerary.isAtLastTurn,
      });
      if (outputTokens < call.outputTokens) this.exit(CUT_OFF);
      else if (isLast) this.exit(COMPLETED);
      else this.#act(this.#itinerary.turn as Turn);
    };
    this.#isBeingServed = true;
    this.#after(firstTokenMs, () => {
      queued.heard(provider.begun(this.#client, traffic.clock.now()));
      queued.begun();
      this.#after(totalMs - firstTokenMs, finish);
    });
  }

  #fail(afterMs: number, fault: Fault): void {
    this.#after(afterMs, () => {
      if (this.#queued?.failed(fault) === undefined) this.exit(FAILED);
    });
  }

  #act({ toolMs, children }: Turn): void {
    const { tell, partOf } = this.#world;
    this.#itinerary.advance();
    for (const script of children) {
      const awaitedAt = this.#itinerary.position + (script.overlapTurns ?? 0);
      this.#awaited ??= new Map();
      this.#awaited.set(awaitedAt, (this.#awaited.get(awaitedAt) ?? 0) + 1);
      tell({ type: 'delegate', agent: this.#key, job: partOf(script, this, awaitedAt) });
    }
    this.enter('tools');
    this.#after(toolMs, () => this.proceed());
  }

  /** Its other children of that turn come first, as they would for a model. */
  #takeOnRefusedWork(): void {
    if (!this.#refused || this.#awaited?.has(this.#itinerary.position)) return;
    this.#itinerary.adopt(this.#refused);
    this.#refused = undefined;
  }

  #after(delayMs: number, action: () => void): void {
    if (this.#state !== 'over') this.#cancelTimer = this.#world.traffic.clock.after(delayMs, action);
  }
}
