import { type AgentResult, describeEnding, type RunEvent, type RunResult, totalTokens } from '../index.ts';
import { formatDuration, formatTokens, plural } from './terminal-text.ts';

const RAISE: Record<string, string> = { turns: '--max-turns', time: '--timeout', tokens: '--max-tokens' };

/** The root's text; and, when the run was cut short, the work that never made it into a finished report. */
export function resultText({ status, text, agents }: RunResult): string {
  if (status === 'completed') return text;
  const reportedOn = new Set<string | null>();
  const sections = agents.slice(1).flatMap((agent) => {
    const isCovered = reportedOn.has(agent.parentId);
    if (isCovered || agent.status === 'completed') reportedOn.add(agent.id);
    if (isCovered || !agent.text) return [];
    const state = agent.status === 'completed' ? 'completed' : `${agent.status}, partial`;
    return [`## ${label(agent)} (${state})\n\n${agent.text}`];
  });
  return [text, ...sections].filter(Boolean).join('\n\n');
}

/** The closing lines for standard error. They name every way in which the run fell short. */
export function summary(result: RunResult): string[] {
  const { agents, usage, durationMs, refusedDelegations, simulated } = result;
  const unfinished = agents.slice(1).filter(({ status }) => status !== 'completed').length;
  const figures = `${plural(agents.length, 'agent')}, ${formatTokens(totalTokens(usage))} tokens, ${formatDuration(durationMs)}`;
  const ending = `The run ${describeEnding(result).replace(/\.$/, '')}`;
  return [
    unfinished > 0 && `${unfinished} of ${plural(agents.length - 1, 'subagent')} did not complete.`,
    refusedDelegations > 0 && `${plural(refusedDelegations, 'delegation')} refused: see --max-agents and --max-depth.`,
    `${ending}${result.status === 'exhausted' ? ` (see ${RAISE[result.reason]})` : ''}. ${figures}.`,
    simulated && 'Simulated: no model was called.',
  ].filter((line) => typeof line === 'string');
}

/** The events that a person may need to hear of. */
export const NOTICED = ['warning', 'tool_denied', 'retry', 'agent_ended'] as const;

/** A line for standard error, if the event needs one. */
export function notice(event: RunEvent, showsTree: boolean): string | undefined {
  if (event.type === 'warning') return `warning: ${event.message}`;
  if (event.type === 'tool_denied') {
    return `warning: ${event.tool} was denied, because ${event.reason} and nobody can be asked. See --permission-mode and --allowed-tools.`;
  }
  if (event.type === 'retry' && !showsTree) return `${event.agentId} will retry: ${event.error}`;
  if (event.type !== 'agent_ended' || event.parentId === null) return undefined;
  const { agent, simulated } = event;
  if (agent.status === 'cancelled' || (showsTree && agent.status !== 'failed')) return undefined;
  return `${simulated ? '[simulated] ' : ''}${label(agent)} ${describeEnding(agent)}`;
}

export function label({ id, type, description }: Pick<AgentResult, 'id' | 'type' | 'description'>): string {
  return `${id} ${type}${description ? `: ${description}` : ''}`;
}
