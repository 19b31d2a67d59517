import type { Job, Refusal, RunBudget } from '../../machines/supervisor/signals.ts';
import { totalTokens } from '../../machines/usage.ts';
import type { Dossier } from '../journal/dossier.ts';
import type { Errand } from '../journal/entries.ts';
import type { Worktree } from '../services/worktrees.ts';
import { type AgentResult, spendingOf, totalUsage } from './results.ts';
import type { Role } from './role.ts';
import type { RunLog } from './run.ts';

/** An agent to be, and whoever waits for it: its parent, or for the root, the host program. */
export interface Assignment extends Job {
  run: RunLog;
  role: Role;
  /** Absent for the root, and for an agent that goes on: the journal has theirs. */
  task?: string;
  errand?: Errand;
  /** Its ancestors' worktrees, outermost first. */
  worktrees: Worktree[];
  parentSignal?: AbortSignal;
  onAccepted(dossier: Dossier, ended: Promise<AgentResult>): void;
  onRefused(reason: Refusal): void;
}

type Terms = Job & Pick<Assignment, 'role'>;

export function jobOf(role: Role): Terms {
  return { type: role.definition.name, model: role.model.name, budget: role.budget, role };
}

/** For an agent that has been accepted before. Its allowance of turns counts from `earlierTurns`. */
export function revivalOf(role: Role, dossier: Dossier, earlierTurns: number): Terms {
  const { facts, replies, children } = dossier;
  const withChildren = spendingOf(totalUsage([facts, ...dossier.resultsBelow()]));
  return {
    ...jobOf(role),
    budget: { ...role.budget, earlierTurns, maxTurns: earlierTurns + role.budget.maxTurns },
    past: { id: facts.id, turns: replies, tokens: totalTokens(facts.usage), children: children.length, withChildren },
  };
}

export function refusalAdvice(reason: Refusal, { maxDepth, maxAgents }: RunBudget): string {
  const causes: Record<Refusal, string> = {
    depth: `you are at the depth limit of ${maxDepth}`,
    agents: `this run has reached its limit of ${maxAgents} subagents`,
    stopping: 'you are being stopped',
  };
  return `No subagent was started: ${causes[reason]}. Do not call Agent again. Do this work yourself, or report it as not done.`;
}
