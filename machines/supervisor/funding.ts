// Under a cap, only as many siblings work as the remainder can finish, so that the money buys finished work.
// Amounts here are shares of the cap, and an agent's includes all agents below it.
import type { AgentRecord, Brood, Kind } from './records.ts';
import type { Spending } from './signals.ts';

/** Until one of a type has finished, each is expected to need this many times the most that any has used. */
const BLIND_FACTOR = 20;
const MARGIN = 1.2;
/** One that has passed what was expected of it is expected to need this much more. */
const OVERRUN = 0.25;

/** It and every agent above it must be among those of their siblings that the remainder can finish. */
export function isFunded(agent: AgentRecord): boolean {
  if (!agent.run.isCapped || !agent.parent || agent.isAlwaysFunded) return true;
  for (const child of fundedChildren(agent.parent)) if (child === agent) return isFunded(agent.parent);
  return false;
}

export function fundedBelow(parent: AgentRecord): AgentRecord[] {
  return [...parent.brood.alwaysFunded, ...fundedChildren(parent)].flatMap((child) => [child, ...fundedBelow(child)]);
}

/** Oldest first, after those that are never held back. If none of those is at work, the oldest is, so something moves. */
function* fundedChildren({ run, children, brood }: AgentRecord): Generator<AgentRecord, void> {
  const followUpsEach = followUpsOf(brood);
  let [left, isOneAtWork] = [1 - run.shareOf(run.spent), brood.alwaysFunded.size > 0];
  for (const child of brood.alwaysFunded) left -= needOf(child);
  for (const child of children) {
    if (child.isAlwaysFunded || child.ending) continue;
    left -= needOf(child) + followUpsEach;
    if (left < 0 && isOneAtWork) return;
    isOneAtWork = true;
    yield child;
  }
}

export function noteAcceptance(agent: AgentRecord): void {
  if (!agent.isAlwaysFunded) return;
  agent.parent?.brood.alwaysFunded.add(agent);
  agent.kind.followUps++;
}

export function noteSpending(agent: AgentRecord, used: Spending): void {
  const share = agent.run.shareOf(used);
  for (let each = agent; share > 0 && each.parent; each = each.parent) {
    each.share += share;
    each.kind.totalShare += share;
    each.kind.greatestShare = Math.max(each.kind.greatestShare, each.share);
  }
}

/** Only one that got to its end says what the work costs. */
export function noteEnding(agent: AgentRecord): void {
  const { parent, ending, kind } = agent;
  parent?.brood.alwaysFunded.delete(agent);
  if (!parent || ending?.status === 'failed' || ending?.status === 'cancelled') return;
  if (!agent.isAlwaysFunded) parent.brood.finished++;
  kind.finished++;
}

function needOf({ kind, share }: AgentRecord): number {
  return Math.max(expectedOf(kind) - share, OVERRUN * share);
}

/** What the follow-ups of one child have come to so far. */
function followUpsOf({ kinds, finished }: Brood): number {
  let total = 0;
  for (const kind of kinds.values()) total += kind.followUps * expectedOf(kind);
  return finished > 0 ? total / finished : 0;
}

/** The first to finish are the cheapest, so what the others have used so far counts too. */
function expectedOf({ finished, totalShare, greatestShare }: Kind): number {
  return Math.min(finished > 0 ? (MARGIN * totalShare) / finished : Infinity, BLIND_FACTOR * greatestShare);
}
