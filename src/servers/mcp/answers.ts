// What a caller is told about a run or a review.

import { type AgentResult, describeEnding, labelOf, plural, type RunResult } from '../../index.ts';
import {
  describeShortfall,
  describeSpending,
  endingClause,
  resultText,
  SIMULATED,
  shortId,
  unfinishedAmong,
} from '../../presentation/results.ts';
import { type ReviewReport, toText } from '../../review/index.ts';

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
  const { runId, simulated, refusedDelegations } = result;
  const subagents = agents.slice(1);
  const notes = [
    `The run ${shortId(runId)} ${endingClause(result)}. ${describeSpending(result)}.`,
    ...(items ? [tally] : [...describeShortfall(subagents), ...namesOfUnfinished(subagents)]),
    refusedDelegations > 0 && `${plural(refusedDelegations, 'delegation')} refused by the limits on agents and depth.`,
    ...warnings,
    simulated && SIMULATED,
  ];
  const changedFiles = [...new Set(agents.flatMap((agent) => agent.changedFiles))];
  const worktrees = agents.flatMap(({ worktree }) =>
    worktree ? { path: worktree.path, branch: worktree.branch } : [],
  );
  return {
    text: resultText(result),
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

function namesOfUnfinished(subagents: AgentResult[]): string[] {
  return unfinishedAmong(subagents)
    .slice(0, MAX_NAMED_AGENTS)
    .map((agent) => `- ${labelOf(agent)} ${describeEnding(agent)}`);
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
