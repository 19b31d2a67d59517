import { formatDuration, type Limit, plural, type RunResult, totalTokens } from '../index.ts';
import {
  describeShortfall,
  describeSpending,
  describeWorktrees,
  endingClause,
  SIMULATED,
  shortId,
} from '../presentation/results.ts';

export const WHERE_TO_LOOK: Record<Limit, string> = {
  turns: '--max-turns',
  time: "--timeout, or the agent's timeoutMins",
  tokens: "--max-tokens, --max-output-tokens, or the agent's maxTokens",
  cost: '--max-cost',
};

/** The closing lines for standard error. They name every way in which the run fell short. */
export function summary(result: RunResult): string[] {
  const { agents, durationMs, refusedDelegations, simulated, items } = result;
  const hint = result.status === 'exhausted' ? ` (see ${WHERE_TO_LOOK[result.reason]})` : '';
  return [
    ...describeWorktrees(agents),
    ...(items ? [result.text] : describeShortfall(agents.slice(1))),
    refusedDelegations > 0 && `${plural(refusedDelegations, 'delegation')} refused: see --max-agents and --max-depth.`,
    `The run ${endingClause(result)}${hint}. ${describeSpending(result)}, ${formatDuration(durationMs)}.`,
    result.status !== 'completed' &&
      (result.status !== 'failed' || totalTokens(result.usage) > 0) &&
      `To go on${result.status === 'exhausted' ? ' with a higher limit' : ''}: troupe resume ${shortId(result.runId)}`,
    simulated && SIMULATED,
  ].filter((line) => typeof line === 'string');
}
