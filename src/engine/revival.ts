// Which agents of a recorded run go on, and as what.
import type { FailureReason } from '../../machines/ending.ts';
import type { AgentDefinition } from '../definitions/definition.ts';
import { TroupeError } from '../errors.ts';
import type { Dossier } from '../journal/dossier.ts';
import type { AgentEntry, Errand } from '../journal/entries.ts';
import { MAP_CALL } from '../journal/plan.ts';
import type { Casting } from './casting.ts';
import type { Role } from './role.ts';

/** These say nothing of an agent or its task, and may have been put right since. */
const OUTAGES: FailureReason[] = [
  'auth',
  'quota',
  'unknown-model',
  'rate-limit',
  'network',
  'stalled',
  'provider',
  'setup',
];

/** The entries that give children another try. Throws a `TroupeError` if any agent that would go on cannot. */
export function planRevival(agent: Dossier, role: Role, casting: Casting): AgentEntry[] {
  const retried = new Set(agent.children.filter((child) => deservesRetry(agent, child)));
  const below = agent.children
    .filter((child) => child.isUnfinished || retried.has(child) || isOpenItem(child))
    .flatMap((child) => planRevival(child, roleToGoOn(child, role, casting), casting));
  if (retried.size === 0) return below;
  const calls = new Set([...retried].flatMap((child) => agent.unansweredReportOf(child)?.call ?? []));
  const children = [...retried].map(({ facts }) => facts.id);
  return [{ type: 'rewound', agent: agent.facts.id, calls: [...calls], children }, ...below];
}

/** One that has a worktree stays in it, whatever its definition now says. */
export function roleToGoOn(child: Dossier, parent: Role, casting: Casting): Role {
  const errand = { ...(child.errand as Errand), ...(child.opening?.worktree && { isolation: 'worktree' as const }) };
  try {
    const role = casting.child(parent, errand);
    checkSameDefinition(child, role.definition);
    return role;
  } catch (error) {
    throw error instanceof TroupeError ? error : definitionGone(child);
  }
}

/** A name whose own definition has gone can still lead to a built-in agent, with other tools and another prompt. */
export function checkSameDefinition(agent: Dossier, { name, source }: AgentDefinition): void {
  const isSame = name.toLowerCase() === agent.facts.type.toLowerCase() && (agent.isBuiltIn || source !== 'built-in');
  if (!isSame) throw definitionGone(agent);
}

function definitionGone({ facts: { id, type } }: Dossier): TroupeError {
  const message = `Agent ${id} cannot go on: its definition, "${type}", is gone or no longer available to it. Restore it.`;
  return new TroupeError('UNKNOWN_AGENT', message);
}

function deservesRetry(parent: Dossier, child: Dossier): boolean {
  const { result, lastEnded, isUnfinished } = child;
  const isBlameless = result?.status === 'failed' ? OUTAGES.includes(result.reason) : lastEnded?.isCutByCap;
  return Boolean(isBlameless && !isUnfinished && parent.unansweredReportOf(child));
}

/** A map tries all of these again by itself. */
function isOpenItem({ errand, result }: Dossier): boolean {
  return errand?.item?.call === MAP_CALL && result?.status !== 'completed';
}
