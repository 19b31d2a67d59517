import type { Ending } from '../../machines/ending.ts';
import type { Wait } from '../../machines/protocol.ts';
import type { Spending } from '../../machines/supervisor/signals.ts';
import { addTokens, NO_TOKENS, type Tokens, totalTokens } from '../../machines/usage.ts';
import type { KeptWorktree } from '../services/worktrees.ts';

export interface Usage extends Tokens {
  /** Null when the price is unknown. */
  costUsd: number | null;
}

export const NO_USAGE: Readonly<Usage> = { ...NO_TOKENS, costUsd: null };

export interface AgentFacts {
  /** The root is `1`, and its second child is `1.2`. */
  id: string;
  parentId: string | null;
  type: string;
  /** The parent's label for the task. */
  description: string;
  /** A colour's name, or `#rrggbb`. */
  color: string;
  /** Its definition asks front ends to show its final text. */
  showOutput: boolean;
  depth: number;
  model: string;
  /** Null for an agent that never started. */
  threadId: number | null;
  turns: number;
  maxTurns: number;
  /** Its own, without its children's. */
  usage: Usage;
}

export type AgentResult = AgentFacts &
  Ending & {
    /** The final answer; or, when it did not complete, all that it had said so far. */
    text: string;
    /** Its `text` at each earlier ending, if a message has continued it. */
    earlierTexts?: string[];
    /** How many messages came too late for it, if any did. */
    unreadMessages?: number;
    /** The answer as data, when it has a schema and completed. */
    output?: unknown;
    /** By `Write` and `Edit`. What its commands changed is not known. */
    changedFiles: string[];
    /** Set when it had a worktree and changed it. */
    worktree?: KeptWorktree;
    /** Time at work, which is what its time limit counts. */
    workMs: number;
    /** Time spent waiting for a slot, or for room on its model. */
    queuedMs: number;
  };

/** One item of a map. Its usage includes that of the agents below its own. */
export type ItemResult<Output = unknown> = { item: string } & Ending & {
    text: string;
    output?: Output;
    /** Null when it was never started. It then has its run's ending, or is cancelled if that failed. */
    agentId: string | null;
    usage: Usage;
  };

/** A run ends as its root does. */
export type RunResult<Output = unknown> = { runId: string } & Ending & {
    text: string;
    /** The answer as data, when it has a schema and completed. */
    output?: Output;
    /** True when the text comes from `sim`, and not from a model. */
    simulated: boolean;
    durationMs: number;
    /** The sum over all agents. */
    usage: Usage;
    /** `Agent` calls that the depth or agent limit refused. */
    refusedDelegations: number;
    /** Every agent that was accepted, in that order. */
    agents: AgentResult[];
    /** For a map: every item, done or not, in the order given. */
    items?: ItemResult<Output>[];
  };

/** A recorded run, as a list shows it. The figures are null until it has ended. */
export interface RunSummary {
  runId: string;
  /** `interrupted` means that its process died. */
  status: Ending['status'] | 'running' | 'interrupted' | 'unreadable';
  /** In milliseconds since 1970. */
  startedAt: number;
  /** When its journal was last written. */
  activeAt: number;
  cwd: string;
  /** The start of the task; or why the journal cannot be read. */
  title: string;
  simulated: boolean;
  agents: number | null;
  usage: Usage | null;
  durationMs: number | null;
}

export type AgentState =
  'queued' | 'waitingForTurn' | 'thinking' | 'compacting' | 'retrying' | 'acting' | Wait | 'stopping';

export interface AgentSnapshot extends AgentFacts {
  state: AgentState | Ending['status'];
  /** In milliseconds since 1970. */
  startedAt: number | null;
  endedAt: number | null;
  /** Of the time since it started, how much lay between an ending, or its process's death, and its going on. */
  idleMs: number;
}

/** Frozen. An agent that has not changed is the same object as in the snapshot before. */
export interface RunSnapshot {
  runId: string;
  simulated: boolean;
  agents: Record<string, AgentSnapshot>;
}

export function totalUsage(agents: Pick<AgentFacts, 'usage'>[]): Usage {
  return agents.reduce((sum, { usage }) => addUsage(sum, usage), NO_USAGE);
}

/** One token at an unknown price makes the sum's cost unknown. */
export function addUsage(a: Usage, b: Usage): Usage {
  const isUnknown = (usage: Usage): boolean => usage.costUsd === null && totalTokens(usage) > 0;
  const hasNoCost = isUnknown(a) || isUnknown(b) || (a.costUsd ?? b.costUsd) === null;
  // To a billionth of a dollar, so that sums print as they should.
  const costUsd = hasNoCost ? null : Math.round(((a.costUsd ?? 0) + (b.costUsd ?? 0)) * 1e9) / 1e9;
  return { ...addTokens(a, b), costUsd };
}

export function spendingOf(usage: Usage): Spending {
  return { tokens: totalTokens(usage), cost: usage.costUsd ?? 0 };
}
