import { fit } from '../cli/cells.ts';
import { elapsedMsOf, indentedName, LOOKS } from '../cli/tree.ts';
import {
  type AgentSnapshot,
  formatCost,
  formatDuration,
  formatTokens,
  plural,
  totalTokens,
  type Usage,
} from '../index.ts';
import { dotted } from '../presentation/phrases.ts';
import type { Activity } from './activity.ts';
import { dim, inAgentColour, tint } from './style.ts';

const WIDEST_ROW = 130;
const FIGURES_WIDTH = 31;
const NARROWEST_WITH_FIGURES = 70;

export function drawAgent(agent: AgentSnapshot, activity: Activity, columns: number): string {
  const { word, colour } = LOOKS[agent.state];
  const figures = columns >= NARROWEST_WITH_FIGURES ? figuresOf(agent, activity.calls) : '';
  const room = Math.min(columns, WIDEST_ROW) - figures.length - 1;
  const nameWidth = Math.floor(room * 0.6);
  const name = indentedName(agent, nameWidth, activity.redact);
  const [call] = agent.state === 'acting' ? activity.openCalls.values() : [];
  return `${inAgentColour(agent.color, name)} ${tint(colour, fit(call ?? word, room - nameWidth))}${dim(figures)}`;
}

function figuresOf(agent: AgentSnapshot, calls: number): string {
  const { usage, startedAt } = agent;
  const figures = [
    (calls ? plural(calls, 'call') : '').padStart(9),
    formatTokens(totalTokens(usage)).padStart(7),
    (usage.costUsd ? formatCost(usage.costUsd) : '').padStart(8),
    formatDuration(elapsedMsOf(agent, Date.now())).padStart(7),
  ].join('');
  return startedAt === null ? ' '.repeat(FIGURES_WIDTH) : figures;
}

export function describeUsage(usage: Usage): string {
  return dotted([
    `${formatTokens(totalTokens(usage))} tokens`,
    Boolean(usage.costUsd) && formatCost(usage.costUsd ?? 0),
  ]);
}

/** Such as `16 at work · 400 queued · 84 completed`. */
export function describeStates(agents: AgentSnapshot[]): string {
  const counts = new Map(
    ['at work', 'queued', 'completed', 'failed', 'exhausted', 'cancelled'].map((word) => [word, 0]),
  );
  for (const { state } of agents) {
    const word = counts.has(state) ? state : 'at work';
    counts.set(word, (counts.get(word) ?? 0) + 1);
  }
  return dotted([...counts].map(([word, count]) => count > 0 && `${count} ${word}`));
}
