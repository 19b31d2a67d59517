import { depthFirst } from '../../machines/policies/depth-first.ts';
import type { AgentView, Policy } from '../../machines/policies/policy.ts';
import { demandOf } from './demand.ts';
import type { AgentScript, Scenario } from './scenario.ts';

export const CLAIRVOYANT = 'clairvoyant';

/**
 * Knows what every agent will do. The run with the least work left goes first, and within it the agent with the longest
 * way to go. That is a strong heuristic, and no proven optimum.
 */
export function clairvoyant(
  { runs, provider, speed }: Scenario,
  scriptOf: (key: string) => AgentScript | undefined,
): Policy {
  const totalMs = runs.map(({ root }) => demandOf(root, provider).modelMs / speed);
  const aloneMs = ({ run, id }: AgentView): number => {
    const script = scriptOf(`${run.id}/${id}`);
    return script ? demandOf(script, provider).aloneMs : 0;
  };
  return {
    name: CLAIRVOYANT,
    rankRun: ({ id, serviceMs }) => (totalMs[Number(id)] ?? 0) - serviceMs,
    rankAgent: (agent) => (agent.wants === 'start' ? [1, -aloneMs(agent)] : depthFirst.rankAgent(agent)),
  };
}
