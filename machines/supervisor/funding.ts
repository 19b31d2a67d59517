// Under a cap, only as many siblings work as the remainder can finish, so that the money buys finished work.
// Amounts here are shares of the cap, and an agent's includes all agents below it.
import type { AgentRecord, Brood, Kind } from './records.ts';
import type { Spending } from './signals.ts';

/** Until one of a type has finished, each is expected to need this many times the most that any has used. */
const BLIND_FACTOR = 20;
const MARGIN = 1.2;
/** One that has passed what was expected of it is expected to need this much more. */
const OVERRUN = 0.25;
/** A division among many stands for one change in so many of them, so that a step costs the same at any width. */
const FUNDED_PER_CHANGE = 32;

/** It and every agent above it must be among those of their siblings that the remainder can finish. */
export function isFunded({ run, parent, isAlwaysFunded, order }: AgentRecord): boolean {
  if (!run.isCapped || !parent || isAlwaysFunded) return true;
  if (parent.brood.goodFor <= 0) divideRemainder(parent);
  return order < parent.brood.firstUnfunded && isFunded(parent);
}

/** Oldest first, after those that are never held back. If none of those is at work, the oldest is, so something moves. */
function divideRemainder({ run, children, brood }: AgentRecord): void {
  const followUpsEach = followUpsOf(brood);
  let [left, funded] = [1 - run.shareOf(run.spent), brood.alwaysFunded.size];
  for (const child of brood.alwaysFunded) left -= needOf(child);
  brood.firstUnfunded = Infinity;
  for (const child of children) {
    if (child.isAlwaysFunded || child.ending) continue;
    left -= needOf(child) + followUpsEach;
    if (left < 0 && funded > 0) brood.firstUnfunded = child.order;
    if (left < 0 && funded > 0) break;
    funded++;
  }
  brood.goodFor = Math.floor(funded / FUNDED_PER_CHANGE);
}

export function noteAcceptance(agent: AgentRecord): void {
  if (agent.parent) agent.parent.brood.goodFor--;
  if (!agent.isAlwaysFunded) return;
  agent.parent?.brood.alwaysFunded.add(agent);
  agent.kind.followUps++;
}

export function noteSpending(agent: AgentRecord, used: Spending): void {
  const share = agent.run.shareOf(used);
  for (let each = agent; share > 0 && each.parent; each = each.parent) {
    each.share += share;
    each.parent.brood.goodFor--;
    each.kind.totalShare += share;
    each.kind.greatestShare = Math.max(each.kind.greatestShare, each.share);
  }
}

/** Only one that got to its end says what the work costs. */
export function noteEnding(agent: AgentRecord): void {
  const { parent, ending, kind } = agent;
  parent?.brood.alwaysFunded.delete(agent);
  if (parent) parent.brood.goodFor--;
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
