import type { Job, Refusal, RunBudget } from '../../machines/supervisor/signals.ts';
import type { Worktree } from '../services/worktrees.ts';
import type { AgentResult } from './results.ts';
import type { Role } from './role.ts';
import type { RunLog } from './run.ts';

/** An agent to be, and whoever waits for it: its parent, or for the root, the host program. */
export interface Assignment extends Job {
  run: RunLog;
  role: Role;
  task: string;
  description: string;
  /** Its ancestors' worktrees, outermost first. */
  worktrees: Worktree[];
  onEnded(result: AgentResult): void;
  onRefused(reason: Refusal): void;
}

export function refusalAdvice(reason: Refusal, { maxDepth, maxAgents }: RunBudget): string {
  const causes: Record<Refusal, string> = {
    depth: `you are at the depth limit of ${maxDepth}`,
    agents: `this run has reached its limit of ${maxAgents} subagents`,
    stopping: 'you are being stopped',
  };
  return `No subagent was started: ${causes[reason]}. Do not call Agent again. Do this work yourself, or report it as not done.`;
}
