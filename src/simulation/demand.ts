import { serviceOf } from './provider.ts';
import type { AgentScript, ProviderModel } from './scenario.ts';
import type { Size } from './size.ts';

/** What an agent and all below it need, if none of them ever waits. */
export interface Demand extends Size {
  slotMs: number;
  modelMs: number;
  /** From its start to its end. */
  aloneMs: number;
  uncachedTokens: number;
}

export function demandOf({ turns, prefixTokens }: AgentScript, provider: ProviderModel): Demand {
  const sum: Demand = { slotMs: 0, modelMs: 0, aloneMs: 0, calls: 0, agents: 1, uncachedTokens: 0 };
  let [knownTokens, nowMs] = [prefixTokens, 0];
  /** When the children end that each turn must wait for. */
  const readyAt: number[] = [];
  for (const [index, { call, toolMs, children }] of turns.entries()) {
    nowMs = Math.max(nowMs, readyAt[index] ?? 0);
    if (call) {
      const uncachedTokens = Math.max(0, call.inputTokens - (provider.cacheMs > 0 ? knownTokens : 0));
      const { totalMs } = serviceOf(call, uncachedTokens, provider);
      add(sum, { slotMs: totalMs, modelMs: totalMs, calls: 1, agents: 0, uncachedTokens });
      [knownTokens, nowMs] = [call.inputTokens, nowMs + totalMs];
    }
    for (const child of children) {
      const below = demandOf(child, provider);
      const awaitedAt = index + 1 + (child.overlapTurns ?? 0);
      add(sum, below);
      readyAt[awaitedAt] = Math.max(readyAt[awaitedAt] ?? 0, nowMs + below.aloneMs);
      sum.aloneMs = Math.max(sum.aloneMs, nowMs + below.aloneMs);
    }
    sum.slotMs += toolMs;
    nowMs += toolMs;
  }
  sum.aloneMs = Math.max(sum.aloneMs, nowMs);
  return sum;
}

function add(sum: Demand, more: Omit<Demand, 'aloneMs'>): void {
  sum.slotMs += more.slotMs;
  sum.modelMs += more.modelMs;
  sum.calls += more.calls;
  sum.agents += more.agents;
  sum.uncachedTokens += more.uncachedTokens;
}
