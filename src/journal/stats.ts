import { estimateTokens, totalTokens } from '../../machines/usage.ts';
import { Chronicle } from './chronicle.ts';
import type { Entry } from './entries.ts';

export interface StatsRow {
  name: string;
  calls: number;
  /** From 0 to 1: the share of agents that completed, or of tool calls that were no error. */
  successRate: number;
  /** For an agent, its time at work. */
  meanMs: number;
  totalMs: number;
  /** For an agent, what it used. For a tool, an estimate of what its results added to contexts. */
  tokens: number;
}

/** Each list has its most called first. */
export interface Stats {
  runs: number;
  agents: StatsRow[];
  tools: StatsRow[];
}

type Totals = Map<string, { calls: number; successes: number; totalMs: number; tokens: number }>;

export function statsOf(journals: Iterable<Iterable<Entry>>): Stats {
  const [agents, tools]: [Totals, Totals] = [new Map(), new Map()];
  let runs = 0;
  for (const entries of journals) {
    const chronicle = new Chronicle();
    for (const entry of entries) {
      chronicle.apply(entry);
      if (entry.type === 'result')
        count(tools, entry.tool, !entry.isError, entry.durationMs, estimateTokens(entry.text.length));
    }
    for (const { type, status, workMs, usage } of chronicle.result().agents) {
      count(
        agents,
        chronicle.header.simulated ? `${type} (simulated)` : type,
        status === 'completed',
        workMs,
        totalTokens(usage),
      );
    }
    runs++;
  }
  return { runs, agents: rowsOf(agents), tools: rowsOf(tools) };
}

function count(totals: Totals, name: string, isSuccess: boolean, ms: number, tokens: number): void {
  const sum = totals.get(name) ?? { calls: 0, successes: 0, totalMs: 0, tokens: 0 };
  totals.set(name, {
    calls: sum.calls + 1,
    successes: sum.successes + Number(isSuccess),
    totalMs: sum.totalMs + ms,
    tokens: sum.tokens + tokens,
  });
}

function rowsOf(totals: Totals): StatsRow[] {
  const rows = [...totals].map(([name, { calls, successes, totalMs, tokens }]) => ({
    name,
    calls,
    successRate: successes / calls,
    meanMs: Math.round(totalMs / calls),
    totalMs,
    tokens,
  }));
  return rows.sort((a, b) => b.calls - a.calls || a.name.localeCompare(b.name));
}
