import type { Verdict } from './tool-filters.ts';

/** Strictest first. */
export const PERMISSION_MODES = ['plan', 'dontAsk', 'default', 'auto', 'acceptEdits', 'bypassPermissions'] as const;

export type PermissionMode = (typeof PERMISSION_MODES)[number];

export interface Permissions {
  mode: PermissionMode;
  /** The run is in `dontAsk`, which binds agents in any mode. */
  neverAsks: boolean;
}

/** Where a path leads, with links resolved. `own` is a place such as the agent's memory. */
export type Place = 'project' | 'own' | 'outside' | 'secret' | 'control' | 'off-limits';

/** What a call would do. */
export type Access =
  | { kind: 'none' }
  | { kind: 'read' | 'write'; place: Place }
  /** `harm` says why it might do more than read. */
  | { kind: 'execute'; harm: string | undefined }
  | { kind: 'external'; isReadOnly: boolean };

export interface Question {
  access: Access;
  /** What the run's deny and ask rules and the agent's own tool list say. */
  limit: Verdict;
  /** An allow rule or a hook approves it. */
  isApproved: boolean;
  /** Set when it is a hook that says to ask: its reason, which may be empty. */
  hookAsks?: string;
}

export type Decision =
  | { verdict: 'allow' }
  | { verdict: 'deny'; reason: string }
  /** `allowedBy` is the strictest mode that would not have asked. Only a person may answer what is not `isRoutine`. */
  | { verdict: 'ask'; reason: string; allowedBy: PermissionMode | null; isRoutine: boolean };

const ALLOW: Decision = { verdict: 'allow' };

/** Every tool call is decided here. The order is deny, ask, allow. */
export function decide({ mode, neverAsks }: Permissions, { access, limit, isApproved, hookAsks }: Question): Decision {
  const refusal = limit === 'deny' ? "a deny rule or this agent's tool list forbids it" : refusalOf(mode, access);
  if (refusal) return { verdict: 'deny', reason: refusal };
  if (limit === 'allow' && (isApproved || mode === 'bypassPermissions')) return ALLOW;
  const cause = `a ${hookAsks === undefined ? 'rule' : 'hook'} says to ask${hookAsks ? ` (${hookAsks})` : ''}`;
  const decision = limit === 'ask' ? ask(cause, null, false) : decideByMode(mode, access);
  if (decision.verdict !== 'ask' || (mode !== 'dontAsk' && !neverAsks)) return decision;
  return { verdict: 'deny', reason: `${decision.reason}, and the mode dontAsk never asks for approval` };
}

/** What no rule, hook or person can allow. */
function refusalOf(mode: PermissionMode, access: Access): string | undefined {
  if (access.kind === 'write' && access.place === 'off-limits')
    return "this agent works in a worktree, and may not change its parent's files";
  if (mode !== 'plan') return undefined;
  if (access.kind === 'execute') return access.harm && `this agent is read-only, and ${access.harm}`;
  const changes = access.kind === 'write' || (access.kind === 'external' && !access.isReadOnly);
  return changes ? 'this agent is read-only' : undefined;
}

function decideByMode(mode: PermissionMode, access: Access): Decision {
  if (access.kind === 'none') return ALLOW;
  if (access.kind === 'execute') return mode === 'plan' ? ALLOW : ask('it can change things');
  if (access.kind === 'external') return ask('it reaches a service outside Troupe');
  const { kind, place } = access;
  if (place === 'own') return ALLOW;
  if (place === 'outside' || place === 'off-limits') return ask(`it ${kind}s outside the project`);
  if (place === 'secret') return ask(`it ${kind}s a file that holds secrets`, 'bypassPermissions', false);
  if (kind === 'read') return ALLOW;
  if (place === 'control')
    return ask("it changes git's, a hook's or an agent's configuration", 'bypassPermissions', false);
  return mode === 'acceptEdits' ? ALLOW : ask('it changes a file', 'acceptEdits');
}

function ask(reason: string, allowedBy: PermissionMode | null = 'bypassPermissions', isRoutine = true): Decision {
  return { verdict: 'ask', reason, allowedBy, isRoutine };
}

export function stricterMode(a: PermissionMode, b: PermissionMode = a): PermissionMode {
  return PERMISSION_MODES.indexOf(a) <= PERMISSION_MODES.indexOf(b) ? a : b;
}

/**
 * A child's stricter mode always holds, and `plan` binds a whole subtree. A trusted definition may loosen its own mode,
 * but reaches `bypassPermissions` only in a run that has it.
 */
export function childMode(
  run: PermissionMode,
  parent: PermissionMode,
  own: PermissionMode | undefined,
  isTrusted: boolean,
): PermissionMode {
  if (!own || !isTrusted || parent === 'plan') return stricterMode(parent, own);
  return own === 'bypassPermissions' && run !== own ? 'acceptEdits' : own;
}
