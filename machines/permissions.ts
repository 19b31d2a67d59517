/** Strictest first. */
export const PERMISSION_MODES = ['plan', 'default', 'acceptEdits', 'bypassPermissions'] as const;

export type PermissionMode = (typeof PERMISSION_MODES)[number];

export interface Permissions {
  mode: PermissionMode;
  /** Tools that run without asking. They loosen nothing in `plan` mode. */
  allowedTools: string[];
}

/** What a call would do. A path is relative to the project, with links resolved; null means outside it. */
export type Access =
  | { kind: 'none' }
  | { kind: 'read'; path: string | null }
  | { kind: 'write'; path: string | null }
  | { kind: 'execute' };

export type Decision =
  | { verdict: 'allow' }
  | { verdict: 'deny'; reason: string }
  /** `allowedBy` is the strictest mode that would not have asked. */
  | { verdict: 'ask'; reason: string; allowedBy: PermissionMode };

const ALLOW: Decision = { verdict: 'allow' };
/** A write here can run code later, or widen what agents may do. */
const CONTROL_FOLDER = /(?:^|[\\/])\.(?:git|troupe|claude)(?:[\\/]|$)/i;

export function decide({ mode, allowedTools }: Permissions, tool: string, access: Access): Decision {
  if (access.kind === 'none' || (access.kind === 'read' && access.path !== null)) return ALLOW;
  if (mode === 'plan' && access.kind !== 'read') return { verdict: 'deny', reason: 'this agent is read-only' };
  if (mode === 'bypassPermissions' || allowedTools.includes(tool)) return ALLOW;

  if (access.kind === 'execute') return ask('it can change things');
  if (access.path === null) return ask(`it ${access.kind}s outside the project`);
  if (CONTROL_FOLDER.test(access.path)) return ask("it changes git's or an agent's configuration");
  return mode === 'acceptEdits' ? ALLOW : ask('it changes a file', 'acceptEdits');
}

function ask(reason: string, allowedBy: PermissionMode = 'bypassPermissions'): Decision {
  return { verdict: 'ask', reason, allowedBy };
}

export function stricterMode(a: PermissionMode, b: PermissionMode = a): PermissionMode {
  return PERMISSION_MODES.indexOf(a) <= PERMISSION_MODES.indexOf(b) ? a : b;
}
