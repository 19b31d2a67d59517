import type { PermissionMode } from '../../machines/permissions.ts';

export type Source = 'built-in' | 'user' | 'project' | 'flag';

export interface AgentDefinition {
  name: string;
  description: string;
  prompt: string;
  source: Source;
  /** Absent means every tool. */
  tools?: string[];
  disallowedTools?: string[];
  /** Absent means the parent's. */
  model?: string;
  permissionMode?: PermissionMode;
  maxTurns?: number;
  maxTokens?: number;
  timeoutMs?: number;
}

/** A definition as people write it: in front matter, in `--agents` or in the `agents` option. */
export interface AgentFields {
  /** Tells a parent when to use this agent. */
  description: string;
  prompt?: string;
  /** A list, or names between commas. Absent means every tool. */
  tools?: string[] | string;
  disallowedTools?: string[] | string;
  model?: string;
  permissionMode?: PermissionMode;
  /** @default 100 */
  maxTurns?: number;
  /** This agent's own tokens. */
  maxTokens?: number;
  /** Counts only its own work. @default 30 */
  timeoutMins?: number;
}

export interface Diagnostic {
  path: string;
  line: number;
  /** After an error, nothing of the file is used. */
  severity: 'warning' | 'error';
  message: string;
}
