// What a caller is told about a run or a review.
import {
  type AgentResult,
  describeEnding,
  formatCost,
  formatTokens,
  itemsText,
  labelOf,
  plural,
  type RunResult,
  totalTokens,
  workOf,
} from '../../index.ts';
import { type ReviewReport, toText } from '../../review/index.ts';
import { SIMULATED } from '../wording.ts';

export interface Answer {
  text: string;
  isError: boolean;
  /** Lines that the caller gets however long the text is. */
  notes: string[];
  /** Small fields of the structured result. */
  facts: Record<string, unknown>;
  /** Its fields that can be of any size. */
  details: Record<string, unknown>;
}

const MAX_NAMED_AGENTS = 5;

export function answerOfRun(result: RunResult, warnings: string[]): Answer {
  const { text: tally, output, items, agents, ...facts } = result;
  const { runId, usage, simulated, refusedDelegations } = result;
  const cost = usage.costUsd === null || simulated ? '' : `, ${formatCost(usage.costUsd)}`;
  const figures = `${plural(agents.length, 'agent')}, ${formatTokens(totalTokens(usage))} tokens${cost}`;
  const notes = [
    `The run ${runId.slice(0, 8)} ${describeEnding(result).replace(/\.$/, '')}. ${figures}.`,
    ...(items ? [tally] : unfinishedAmong(agents.slice(1))),
    refusedDelegations > 0 && `${plural(refusedDelegations, 'delegation')} refused by the limits on agents and depth.`,
    ...warnings,
    simulated && SIMULATED,
  ];
  const changedFiles = [...new Set(agents.flatMap((agent) => agent.changedFiles))];
  const worktrees = agents.flatMap(({ worktree }) =>
    worktree ? { path: worktree.path, branch: worktree.branch } : [],
  );
  return {
    text: textOf(result),
    isError: result.status !== 'completed',
    notes: [...notes.filter((note) => typeof note === 'string'), ...worktreeNote(worktrees.length)],
    facts,
    details: { output, items, changedFiles, worktrees, agents: agents.map(outline) },
  };
}

export function answerOfReview(report: ReviewReport, warnings: string[]): Answer {
  const { status, runId, simulated, usage, durationMs, runEnding, findings, coverage } = report;
  const verdict = status === 'completed' ? 'completed' : 'is INCOMPLETE';
  const notes = [
    `The review ${verdict}: ${plural(findings.length, 'finding')} in ${plural(coverage.reviewed.length, 'reviewed file')}.`,
    runEnding && `The run ${runEnding}`,
    ...warnings,
    simulated && SIMULATED,
  ];
  return {
    text: toText(report),
    isError: status !== 'completed',
    notes: notes.filter((note) => typeof note === 'string'),
    facts: { status, runId, simulated, usage, durationMs },
    details: { findings, coverage },
  };
}

function textOf({ items, output, agents: [root, ...below] }: RunResult): string {
  if (items) return itemsText(items);
  return output === undefined && root ? workOf(root, below) : (JSON.stringify(output) ?? '');
}

function unfinishedAmong(subagents: AgentResult[]): string[] {
  const unfinished = subagents.filter(({ status }) => status !== 'completed');
  if (unfinished.length === 0) return [];
  const named = unfinished.slice(0, MAX_NAMED_AGENTS).map((agent) => `- ${labelOf(agent)} ${describeEnding(agent)}`);
  return [`${unfinished.length} of ${plural(subagents.length, 'subagent')} did not complete.`, ...named];
}

function worktreeNote(count: number): string[] {
  return count > 0 ? [`Changes were left in ${plural(count, 'worktree')}. See: troupe worktrees`] : [];
}

function outline(
  agent: AgentResult,
): Pick<AgentResult, 'id' | 'type' | 'description' | 'status'> & { reason?: string } {
  const { id, type, description, status } = agent;
  return { id, type, description, status, ...('reason' in agent && { reason: agent.reason }) };
}
