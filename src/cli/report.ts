import {
  describeEnding,
  itemsText,
  type Limit,
  labelOf,
  type RunEvent,
  type RunResult,
  totalTokens,
  workOf,
} from '../index.ts';
import { formatCost, formatDuration, formatTokens, plural } from './terminal-text.ts';

export const WHERE_TO_LOOK: Record<Limit, string> = {
  turns: '--max-turns',
  time: "--timeout, or the agent's timeoutMins",
  tokens: "--max-tokens, --max-output-tokens, or the agent's maxTokens",
  cost: '--max-cost',
};

export function resultText({ agents: [root, ...below], output, items }: RunResult): string {
  if (items) return itemsText(items);
  if (output !== undefined) return JSON.stringify(output);
  return root ? workOf(root, below) : '';
}

/** The closing lines for standard error. They name every way in which the run fell short. */
export function summary(result: RunResult): string[] {
  const { agents, usage, durationMs, refusedDelegations, simulated, items } = result;
  const cost = usage.costUsd === null || simulated ? '' : `${formatCost(usage.costUsd)}, `;
  const unfinished = agents.slice(1).filter(({ status }) => status !== 'completed').length;
  const figures = `${plural(agents.length, 'agent')}, ${formatTokens(totalTokens(usage))} tokens, ${cost}${formatDuration(durationMs)}`;
  const ending = `The run ${describeEnding(result).replace(/\.$/, '')}`;
  return [
    ...agents.flatMap(({ id, worktree }) =>
      worktree ? `${id} left changes in ${worktree.path}, on the branch ${worktree.branch}.` : [],
    ),
    items
      ? result.text
      : unfinished > 0 && `${unfinished} of ${plural(agents.length - 1, 'subagent')} did not complete.`,
    refusedDelegations > 0 && `${plural(refusedDelegations, 'delegation')} refused: see --max-agents and --max-depth.`,
    `${ending}${result.status === 'exhausted' ? ` (see ${WHERE_TO_LOOK[result.reason]})` : ''}. ${figures}.`,
    result.status !== 'completed' &&
      (result.status !== 'failed' || totalTokens(result.usage) > 0) &&
      `To go on${result.status === 'exhausted' ? ' with a higher limit' : ''}: troupe resume ${result.runId.slice(0, 8)}`,
    simulated && 'Simulated: no model was called.',
  ].filter((line) => typeof line === 'string');
}

/** The events that a person may need to hear of. */
export const NOTICED = [
  'warning',
  'tool_denied',
  'retry',
  'status',
  'agent_restarted',
  'agent_ended',
  'items_added',
  'item_ended',
] as const;

/** A line for standard error, if the event needs one. `isBrief` leaves out what a tree or a progress line shows. */
export function notice(event: RunEvent, isBrief: boolean): string | undefined {
  if (event.type === 'warning') return `warning: ${event.message}`;
  if (event.type === 'tool_denied') {
    return `warning: ${event.tool} was denied, because ${event.reason} and nobody can be asked. See --permission-mode and --allowed-tools.`;
  }
  if (event.type === 'status') return `${event.agentId} ${event.source}: ${event.message}`;
  if (event.type === 'agent_restarted') return `${event.agentId} is restarted. ${event.error}`;
  if (event.type === 'retry' && !isBrief) return `${event.agentId} will retry: ${event.error}`;
  if (event.type !== 'agent_ended' || event.parentId === null) return undefined;
  const { agent, simulated } = event;
  if (agent.status === 'cancelled' || (isBrief && agent.status !== 'failed')) return undefined;
  return `${simulated ? '[simulated] ' : ''}${labelOf(agent)} ${describeEnding(agent)}`;
}
