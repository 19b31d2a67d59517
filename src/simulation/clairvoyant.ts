import { startedFirst } from '../../machines/policies/depth-first.ts';
import type { AgentView, Policy, RunView } from '../../machines/policies/policy.ts';
import { demandOf } from './demand.ts';
import { type AgentScript, NO_CHILDREN, type Scenario } from './scenario.ts';

export const CLAIRVOYANT = 'clairvoyant';

/**
 * Knows what every agent will do. The run with the least work left goes first, and within it the agent with the longest
 * way to go. That is a strong heuristic, and no proven optimum.
 */
export function clairvoyant({ runs, provider }: Scenario, scriptOf: (key: string) => AgentScript | undefined): Policy {
  const modelMsOf = (script: AgentScript): number => demandOf(script, provider).modelMs;
  const needs = runs.map(({ root }) => ({
    wholeMs: modelMsOf(root),
    rootMs: modelMsOf({ ...root, turns: root.turns.map((turn) => ({ ...turn, children: NO_CHILDREN })) }),
  }));

  /** A root that is alone takes only one slot, and gets its children ready while other runs finish. */
  function rankRun({ id, serviceMs, unfinished }: RunView): number {
    const { wholeMs = 0, rootMs = 0 } = needs[Number(id)] ?? {};
    const isAlone = unfinished.size === 1 && unfinished.values().next().value?.agents === 1;
    return (isAlone ? rootMs : wholeMs) - serviceMs;
  }

  function aloneMs({ run, id }: AgentView): number {
    const script = scriptOf(`${run.id}/${id}`);
    return script ? demandOf(script, provider).aloneMs : 0;
  }

  return {
    name: CLAIRVOYANT,
    rankRun,
    rankAgent: (agent) => (agent.wants === 'start' ? [1, -aloneMs(agent)] : startedFirst(agent)),
  };
}
