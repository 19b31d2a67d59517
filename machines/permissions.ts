import type { Verdict } from './tool-filters.ts';

/** Strictest first. */
export const PERMISSION_MODES = ['plan', 'dontAsk', 'default', 'auto', 'acceptEdits', 'bypassPermissions'] as const;

export type PermissionMode = (typeof PERMISSION_MODES)[number];

export interface Permissions {
  mode: PermissionMode;
  /** Tools that run without asking. They loosen nothing in `plan` mode. */
  allowedTools: string[];
}

/**
 * What a call would do. A path is relative to the project, with links resolved; null means outside it.
 * `isOwn` marks a place that is the agent's own to read or write, such as its memory.
 */
export type Access =
  { kind: 'none' } | { kind: 'read' | 'write'; path: string | null; isOwn?: boolean } | { kind: 'execute' };

export type Decision =
  | { verdict: 'allow' }
  | { verdict: 'deny'; reason: string }
  /** `allowedBy` is the strictest mode that would not have asked, if there is one. */
  | { verdict: 'ask'; reason: string; allowedBy: PermissionMode | null };

const ALLOW: Decision = { verdict: 'allow' };
/** A write here can run code later, or widen what agents may do. */
const CONTROL_PATH =
  /(?:^|\/)(?:\.(?:git|troupe|claude|cursor|qoder|qwen|codebuddy|commandcode|codex|kimi-code|agents|gemini|opencode)|\.github\/(?:agents|skills)|opencode\.json)(?:\/|$)/i;

/** `verdict` is what the agent's own tool list says about this call. */
export function decide(permissions: Permissions, tool: string, access: Access, verdict: Verdict = 'allow'): Decision {
  if (verdict === 'deny') return { verdict, reason: `this agent's definition does not allow this use of ${tool}` };
  const byMode = decideByMode(permissions, tool, access);
  const decision =
    byMode.verdict === 'allow' && verdict === 'ask' ? ask("this agent's definition says so", null) : byMode;
  if (decision.verdict !== 'ask' || permissions.mode !== 'dontAsk') return decision;
  return { verdict: 'deny', reason: `${decision.reason}, and the mode dontAsk never asks for approval` };
}

function decideByMode({ mode, allowedTools }: Permissions, tool: string, access: Access): Decision {
  if (access.kind === 'none' || (access.kind === 'read' && (access.path !== null || access.isOwn))) return ALLOW;
  if (mode === 'plan' && access.kind !== 'read') return { verdict: 'deny', reason: 'this agent is read-only' };
  if (mode === 'bypassPermissions' || allowedTools.includes(tool)) return ALLOW;

  if (access.kind === 'execute') return ask('it can change things');
  if (access.isOwn) return ALLOW;
  if (access.path === null) return ask(`it ${access.kind}s outside the project`);
  if (CONTROL_PATH.test(access.path)) return ask("it changes git's or an agent's configuration");
  return mode === 'acceptEdits' ? ALLOW : ask('it changes a file', 'acceptEdits');
}

function ask(reason: string, allowedBy: PermissionMode | null = 'bypassPermissions'): Decision {
  return { verdict: 'ask', reason, allowedBy };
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
