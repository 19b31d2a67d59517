import { describeEnding } from '../../machines/ending.ts';
import type { AgentResult } from './results.ts';

/**
 * All that an agent has to show: its text and, if it did not complete, the work below it that no completed agent has
 * reported on. `descendants` lists parents before their children.
 */
export function workOf(agent: AgentResult, descendants: AgentResult[]): string {
  if (agent.status === 'completed') return agent.text;
  const reportedOn = new Set<string | null>();
  const sections = descendants.flatMap((below) => {
    const isCovered = reportedOn.has(below.parentId);
    if (isCovered || below.status === 'completed') reportedOn.add(below.id);
    if (isCovered || !ownWork(below)) return [];
    const state = below.status === 'completed' ? 'completed' : `${below.status}, partial`;
    return [`## ${labelOf(below)} (${state})\n\n${ownWork(below)}`];
  });
  return [ownWork(agent), ...sections].filter(Boolean).join('\n\n');
}

/** What a parent's model is told when its child did not complete. */
export function partialReport(child: AgentResult, descendants: AgentResult[]): string {
  const ending = describeEnding(child).replace(/\.$/, '');
  const notice = `[Subagent ${child.id} (${child.type}) ${ending}. Its task is not finished.`;
  const work = workOf(child, descendants);
  return work ? `${notice} What follows is partial.]\n\n${work}` : `${notice} It reported nothing.]`;
}

export function labelOf({ id, type, description }: Pick<AgentResult, 'id' | 'type' | 'description'>): string {
  return `${id} ${type}${description ? `: ${description}` : ''}`;
}

export function worktreeNote({ worktree }: AgentResult): string {
  if (!worktree) return '';
  const start = worktree.missesChanges ? ', which started without your uncommitted changes' : '';
  return `Its changes are in the worktree ${worktree.path}, on the branch ${worktree.branch}${start}:\n${worktree.diffstat}`;
}

function ownWork(agent: AgentResult): string {
  const { status, text, changedFiles } = agent;
  const changes =
    status !== 'completed' && changedFiles.length > 0 && `Files that it changed: ${changedFiles.join(', ')}`;
  return [text, changes, worktreeNote(agent)].filter(Boolean).join('\n\n');
}
