// How every front end tells of a run.
import {
  type AgentResult,
  describeEnding,
  type Ending,
  formatCost,
  formatTokens,
  itemSections,
  plural,
  type RunEvent,
  type RunResult,
  totalTokens,
  workOf,
} from '../index.ts';

export const SIMULATED = 'Simulated: no model was called.';

/** Enough for every command that takes an id. */
export function shortId(runId: string): string {
  return runId.slice(0, 8);
}

export function resultText(result: RunResult): string {
  return [...resultPieces(result)].join('');
}

/** The text item by item. A gap goes with the item before it, whose last character may be the start of a CRLF. */
export function* resultPieces({ agents: [root, ...below], output, items }: RunResult): Generator<string> {
  let last = '';
  if (items) {
    for (const section of itemSections(items)) {
      if (last) yield `${last}\n\n`;
      last = section;
    }
  } else if (output !== undefined) last = JSON.stringify(output);
  else if (root) last = workOf(root, below);
  if (last) yield last;
}

/** Without a full stop, so that a sentence can go on after it. */
export function endingClause(ending: Ending): string {
  return describeEnding(ending).replace(/\.$/, '');
}

/** Such as `3 agents, 1.2k tokens, $0.01`. */
export function describeSpending({ agents, usage, simulated }: RunResult): string {
  const cost = usage.costUsd === null || simulated ? '' : `, ${formatCost(usage.costUsd)}`;
  return `${plural(agents.length, 'agent')}, ${formatTokens(totalTokens(usage))} tokens${cost}`;
}

export function unfinishedAmong(agents: AgentResult[]): AgentResult[] {
  return agents.filter(({ status }) => status !== 'completed');
}

/** Nothing, if all of them completed. */
export function describeShortfall(subagents: AgentResult[]): string[] {
  const count = unfinishedAmong(subagents).length;
  return count > 0 ? [`${count} of ${plural(subagents.length, 'subagent')} did not complete.`] : [];
}

export function describeWorktrees(agents: AgentResult[]): string[] {
  return agents.flatMap(({ id, worktree }) =>
    worktree ? `${id} left changes in ${worktree.path}, on the branch ${worktree.branch}.` : [],
  );
}

export function describeDenial({ tool, reason }: Extract<RunEvent, { type: 'tool_denied' }>): string {
  return `${tool} was denied, because ${reason} and nobody can be asked.`;
}
