// Under a cap, only as many siblings work as the remainder can finish, so that the money buys finished work.
// Amounts here are shares of the cap, and an agent's includes all agents below it.
import type { AgentRecord, Brood } from './records.ts';
import type { Spending } from './signals.ts';

/** Until one sibling has finished, each is expected to need this many times the most that any has used. */
const BLIND_FACTOR = 10;
const MARGIN = 1.2;
/** One that has passed what was expected of it is expected to need this much more. */
const OVERRUN = 0.25;

export function isFunded(agent: AgentRecord): boolean {
  if (!agent.run.isCapped || !agent.parent || agent.isAlwaysFunded) return true;
  for (const child of fundedChildren(agent.parent)) if (child === agent) return true;
  return false;
}

/** Oldest first. The oldest always works, so something always moves. */
export function* fundedChildren({ run, children, brood }: AgentRecord): Generator<AgentRecord, void> {
  const expected = expectedOf(brood);
  let [left, isOldest] = [1 - run.shareOf(run.spent), true];
  for (const child of children) {
    if (child.isAlwaysFunded || child.ending) continue;
    left -= Math.max(expected - child.share, OVERRUN * child.share);
    if (left < 0 && !isOldest) return;
    isOldest = false;
    yield child;
  }
}

export function noteSpending(agent: AgentRecord, used: Spending): void {
  const share = agent.run.shareOf(used);
  for (let each = agent; share > 0 && each.parent; each = each.parent) {
    each.share += share;
    each.parent.brood.greatestShare = Math.max(each.parent.brood.greatestShare, each.share);
  }
}

/** Only one that got to its end says what the work costs. */
export function noteEnding({ parent, ending, share, isAlwaysFunded }: AgentRecord): void {
  if (!parent || isAlwaysFunded || ending?.status === 'failed' || ending?.status === 'cancelled') return;
  parent.brood.finished++;
  parent.brood.finishedShare += share;
}

function expectedOf({ finished, finishedShare, greatestShare }: Brood): number {
  return finished > 0 ? (MARGIN * finishedShare) / finished : BLIND_FACTOR * greatestShare;
}
