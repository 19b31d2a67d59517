import { describeEnding } from '../../machines/ending.ts';
import { totalTokens } from '../../machines/usage.ts';
import type { Report } from '../journal/dossier.ts';
import { type AgentResult, totalUsage } from './results.ts';

const MAX_NAMED_FILES = 30;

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

/** What a parent's model is told. The last line counts the child together with all agents below it. */
export function reportText({ child, result }: Report): string {
  const below = child.resultsBelow();
  const { id, type, status, turns, output, text, unreadMessages } = result;
  const answer = output === undefined ? text : JSON.stringify(output);
  const body = status === 'completed' ? [answer, worktreeNote(result)] : [partialReport(result, below)];
  const files = [...new Set([result, ...below].flatMap(({ changedFiles }) => changedFiles))];
  const more = files.length > MAX_NAMED_FILES ? ` and ${files.length - MAX_NAMED_FILES} more` : '';
  const changes = `${files.slice(0, MAX_NAMED_FILES).join(', ').replaceAll('\n', ' ') || 'none'}${more}`;
  const usage = `turns: ${turns}; tokens: ${totalTokens(totalUsage([result, ...below]))}`;
  const unread = unreadMessages ? `; messages that it never read: ${unreadMessages}` : '';
  return [...body, `[Subagent ${id} (${type}) ${status}; files written: ${changes}; ${usage}${unread}]`]
    .filter(Boolean)
    .join('\n\n');
}

function partialReport(child: AgentResult, descendants: AgentResult[]): string {
  const ending = describeEnding(child).replace(/\.$/, '');
  const notice = `[Subagent ${child.id} (${child.type}) ${ending}. Its task is not finished.`;
  // Its parent has had the earlier ones.
  const work = workOf({ ...child, earlierTexts: [] }, descendants);
  return work ? `${notice} What follows is partial.]\n\n${work}` : `${notice} It reported nothing.]`;
}

export function labelOf({ id, type, description }: Pick<AgentResult, 'id' | 'type' | 'description'>): string {
  return `${id} ${type}${description ? `: ${description}` : ''}`;
}

function worktreeNote({ worktree }: AgentResult): string {
  if (!worktree) return '';
  const start = worktree.missesChanges ? ', which started without your uncommitted changes' : '';
  return `Its changes are in the worktree ${worktree.path}, on the branch ${worktree.branch}${start}:\n${worktree.diffstat}`;
}

function ownWork(agent: AgentResult): string {
  const { status, text, earlierTexts = [], changedFiles } = agent;
  const changes =
    status !== 'completed' && changedFiles.length > 0 && `Files that it changed: ${changedFiles.join(', ')}`;
  return [...earlierTexts, text, changes, worktreeNote(agent)].filter(Boolean).join('\n\n');
}
