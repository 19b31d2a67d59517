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

/** One use of an agent's type, or of a tool. */
interface Use {
  name: string;
  isSuccess: boolean;
  ms: number;
  tokens: number;
}

/** One run's share. It counts only once its whole journal has been read. */
export type Tally = Record<'agents' | 'tools', Use[]>;

type Totals = Map<string, { calls: number; successes: number; totalMs: number; tokens: number }>;

export function tallyOf(entries: Iterable<Entry>): Tally {
  const [chronicle, tools]: [Chronicle, Use[]] = [new Chronicle(), []];
  for (const entry of entries) {
    chronicle.apply(entry);
    if (entry.type !== 'result') continue;
    const { tool: name, isError, durationMs: ms, text } = entry;
    tools.push({ name, isSuccess: !isError, ms, tokens: estimateTokens(text.length) });
  }
  const agents = chronicle.result().agents.map(({ type, status, workMs, usage }) => ({
    name: chronicle.header.simulated ? `${type} (simulated)` : type,
    isSuccess: status === 'completed',
    ms: workMs,
    tokens: totalTokens(usage),
  }));
  return { agents, tools };
}

export function statsOf(tallies: Iterable<Tally>): Stats {
  const [agents, tools]: [Totals, Totals] = [new Map(), new Map()];
  let runs = 0;
  for (const tally of tallies) {
    for (const use of tally.agents) count(agents, use);
    for (const use of tally.tools) count(tools, use);
    runs++;
  }
  return { runs, agents: rowsOf(agents), tools: rowsOf(tools) };
}

function count(totals: Totals, { name, isSuccess, ms, tokens }: Use): void {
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
