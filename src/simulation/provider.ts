import type { Allowance } from '../../machines/calls/rate-control.ts';
import { costOf } from '../../machines/prices.ts';
import type { Tokens } from '../../machines/usage.ts';
import type { AgentScript, ProviderModel, ScriptedCall } from './scenario.ts';

const MINUTE_MS = 60_000;

/** What the provider has cached of one agent's own history, and how often its current call has failed. */
export interface Client {
  readonly script: AgentScript;
  cachedTokens: number;
  cachedAt: number;
  faults: number;
}

/** Times count from the request. */
export type Response =
  | { type: 'refused'; retryAfterMs: number }
  | { type: 'fault'; passes: boolean; afterMs: number }
  | { type: 'reply'; firstTokenMs: number; totalMs: number; tokens: Tokens; costUsd: number };

/** Refills evenly, as Anthropic's and OpenAI's limits do. */
class Bucket {
  #level: number;
  #at = 0;

  constructor(
    readonly name: 'requests' | 'tokens',
    readonly limit: number,
    readonly perMs: number,
  ) {
    this.#level = limit;
  }

  /** An amount above the limit goes through when the bucket is full. */
  waitMs(amount: number, now: number): number {
    this.#level = Math.min(this.limit, this.#level + (now - this.#at) * this.perMs);
    this.#at = now;
    return Math.max(0, Math.min(amount, this.limit) - this.#level) / this.perMs;
  }

  take(amount: number): void {
    this.#level -= amount;
  }

  allowance(now: number): Allowance {
    const [{ name, limit }, resetMs] = [this, this.waitMs(this.limit, now)];
    return { name, countsTokens: name === 'tokens', limit, remaining: Math.max(0, Math.floor(this.#level)), resetMs };
  }
}

/** A model API with a capacity, rate limits, speeds and a prefix cache. The simulator and live runs share it. */
export class ModelledProvider {
  readonly ledger = { calls: 0, rateLimited: 0, costUsd: 0 };
  readonly #model: ProviderModel;
  readonly #buckets: Bucket[];
  /** By agent type. */
  readonly #prefixes = new Map<string, number>();
  #open = 0;

  constructor(model: ProviderModel) {
    this.#model = model;
    const limits = [
      ['requests', model.requestsPerMinute],
      ['tokens', model.tokensPerMinute],
    ] as const;
    this.#buckets = limits
      .filter(([, limit]) => limit < Infinity)
      .map(([name, limit]) => new Bucket(name, limit, limit / MINUTE_MS));
  }

  /** After a reply, `begun` and `closed` must follow. */
  request(client: Client, call: ScriptedCall, outputLimit: number | undefined, now: number): Response {
    const model = this.#model;
    const cacheReadTokens = this.#cachedOf(client, call, now);
    const uncached = call.inputTokens - cacheReadTokens;
    const retryAfterMs = this.#refusalOf(uncached, now);
    if (retryAfterMs !== undefined) {
      this.ledger.rateLimited++;
      return { type: 'refused', retryAfterMs };
    }
    if (client.faults++ < call.faults)
      return { type: 'fault', passes: call.faults < Infinity, afterMs: model.firstTokenMs };

    const outputTokens = Math.min(call.outputTokens, outputLimit ?? Infinity);
    const cacheWriteTokens = model.cacheMs > 0 ? uncached : 0;
    const tokens = { inputTokens: uncached - cacheWriteTokens, cacheReadTokens, cacheWriteTokens, outputTokens };
    const costUsd = costOf(tokens, model.price);
    const { firstTokenMs, totalMs } = serviceOf({ modelMs: call.modelMs, outputTokens }, uncached, model);
    for (const bucket of this.#buckets) bucket.take(bucket.name === 'tokens' ? uncached : 1);
    this.#open++;
    this.ledger.calls++;
    this.ledger.costUsd += costUsd;
    client.faults = 0;
    client.cachedTokens = call.inputTokens;
    client.cachedAt = now;
    return { type: 'reply', firstTokenMs, totalMs, tokens, costUsd };
  }

  /** Only now can others read the prefix. Returns what its headers say. */
  begun({ script }: Client, now: number): Allowance[] {
    this.#prefixes.set(script.type, now);
    return this.#buckets.map((bucket) => bucket.allowance(now));
  }

  closed(): void {
    this.#open--;
  }

  #cachedOf({ script, cachedTokens, cachedAt }: Client, { inputTokens }: ScriptedCall, now: number): number {
    const oldest = now - this.#model.cacheMs;
    // An input that has shrunk is a new context.
    if (cachedAt > oldest && cachedTokens <= inputTokens) return cachedTokens;
    return (this.#prefixes.get(script.type) ?? -Infinity) > oldest ? Math.min(script.prefixTokens, inputTokens) : 0;
  }

  #refusalOf(uncached: number, now: number): number | undefined {
    if (this.#open >= this.#model.capacity) return this.#model.retryAfterMs;
    let waitMs = 0;
    for (const bucket of this.#buckets)
      waitMs = Math.max(waitMs, bucket.waitMs(bucket.name === 'tokens' ? uncached : 1, now));
    // The margin keeps a rounding error from refusing a call that came on time.
    return waitMs > 1e-6 ? Math.ceil(waitMs) : undefined;
  }
}

export function serviceOf(
  { modelMs, outputTokens }: Pick<ScriptedCall, 'modelMs' | 'outputTokens'>,
  uncachedTokens: number,
  model: ProviderModel,
): { firstTokenMs: number; totalMs: number } {
  const firstTokenMs = model.firstTokenMs + (1000 * uncachedTokens) / model.inputTokensPerSecond;
  const totalMs = modelMs ?? firstTokenMs + (1000 * outputTokens) / model.outputTokensPerSecond;
  return { firstTokenMs: Math.min(firstTokenMs, totalMs), totalMs };
}

export function clientOf(script: AgentScript): Client {
  return { script, cachedTokens: 0, cachedAt: -Infinity, faults: 0 };
}
