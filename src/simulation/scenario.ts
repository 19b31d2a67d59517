// What one trial plays: every draw has been made, so each policy meets exactly the same work.
import type { Rates } from '../../machines/prices.ts';

export interface ScriptedCall {
  /** Cached ones included. */
  inputTokens: number;
  outputTokens: number;
  /** Stands in for the time that the provider's speeds would give. */
  modelMs: number | undefined;
  /** How many attempts meet a fault that passes. Infinity stands for one that does not. */
  faults: number;
}

/** A model call, and then its tools and children side by side. The root of a map makes no call. */
export interface Turn {
  call: ScriptedCall | undefined;
  toolMs: number;
  children: AgentScript[];
}

export interface AgentScript {
  type: string;
  /** The start of each input, which all agents of the type share. */
  prefixTokens: number;
  turns: Turn[];
  /** In the background: how many more turns its parent takes without waiting for it. */
  overlapTurns?: number;
  /** An item of a map, to which the limits on delegation do not apply. */
  item?: 'given' | 'follow-up';
}

export interface RunScript {
  arrivalMs: number;
  priority: number;
  root: AgentScript;
}

/** As the engine's options, but Infinity means no limit, and `maxTurns` is every agent's. */
export interface Limits {
  maxConcurrent: number;
  maxDepth: number;
  maxAgents: number;
  maxTurns: number;
  maxTokens: number;
  maxCost: number;
  timeoutMs: number;
}

export interface ProviderModel {
  /** Calls at once. Above it, and above either rate, the answer is a 429. */
  capacity: number;
  requestsPerMinute: number;
  /** Of input that is not read from the cache. */
  tokensPerMinute: number;
  retryAfterMs: number;
  firstTokenMs: number;
  inputTokensPerSecond: number;
  outputTokensPerSecond: number;
  /** How long a prefix stays cached after its last use. */
  cacheMs: number;
  price: Rates;
}

export interface Scenario {
  limits: Limits;
  provider: ProviderModel;
  runs: RunScript[];
  seed: number;
}

export const NO_CHILDREN: AgentScript[] = [];

/** The script and all below it, parents first. */
export function agentsIn(script: AgentScript, found: AgentScript[] = []): AgentScript[] {
  found.push(script);
  for (const { children } of script.turns) for (const child of children) agentsIn(child, found);
  return found;
}
