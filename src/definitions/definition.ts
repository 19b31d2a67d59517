import type { JsonObject } from '../../machines/conversation.ts';
import type { PermissionMode } from '../../machines/permissions.ts';
import type { ToolFilter } from '../../machines/tool-filters.ts';
import type { Effort } from '../gateway/model.ts';

/** Weakest first. */
export const SOURCES = ['built-in', 'plugin', 'user', 'extra', 'project', 'flag', 'managed'] as const;

export type Source = (typeof SOURCES)[number];

/** What a file, or an override of it, can say about an agent, in no product's dialect. */
export interface Traits {
  name?: string;
  description?: string;
  whenToUse?: string;
  prompt?: string;
  initialPrompt?: string;
  /** The allow list. Absent means every tool. */
  tools?: ToolFilter;
  /** Every other limit on tools. */
  filters?: ToolFilter[];
  /** Hints, best first: aliases, ids or full names. */
  model?: string[];
  effort?: Effort;
  temperature?: number;
  contextWindow?: number;
  permissionMode?: PermissionMode;
  maxTurns?: number;
  maxTokens?: number;
  timeoutMs?: number;
  color?: string;
  showOutput?: boolean;
  enabled?: boolean;
  /** False keeps models from delegating to it. */
  subagent?: boolean;
  /** False keeps it from being chosen as the root. */
  mainAgent?: boolean;
  /** False makes it yield to a built-in agent of its name. */
  replacesBuiltIn?: boolean;
  /** Skills whose text goes into the prompt. */
  skills?: string[];
  memory?: 'user' | 'project' | 'local';
  hooks?: JsonObject;
  /** Null names a server that is configured elsewhere. */
  mcpServers?: Record<string, JsonObject | null>;
  isolation?: 'worktree';
  background?: boolean;
  allowSubagentCommunication?: boolean;
  remote?: { cardUrl?: string; card?: unknown; auth?: JsonObject };
}

export type Origins = Partial<Record<keyof Traits, string>>;

export interface AgentDefinition extends Traits {
  /** What models and people call it by. */
  name: string;
  /** The name as it was written, where that differs. */
  label?: string;
  /** Its name if another in its folder tree has the plain one. */
  qualifiedName?: string;
  description: string;
  prompt: string;
  color: string;
  source: Source;
  dialect: string;
  path: string | null;
  /** The project folder that holds it. Paths in its tool list start there. */
  root?: string;
  /** Where each trait came from. */
  origins: Origins;
  diagnostics: Diagnostic[];
  /** What settings say for a subagent that does not say so itself. */
  asSubagent?: Traits;
  /** It stands in a settings file, or one points to it. */
  isDeclared?: boolean;
  /** A built-in agent with a common name. Any other of that name replaces it, trusted or not. */
  yields?: boolean;
  trusted: boolean;
  /** Its model comes from settings that are trusted, whether or not it is. */
  modelIsTrusted?: boolean;
  /** What it asks for and does not get, for want of trust. */
  heldBack: string[];
  /** Another definition of its name wins. */
  shadowed: boolean;
}

/** A definition in code, in `--agents` or in settings. It takes every field of an agent file, and `prompt`. */
export interface AgentFields {
  /** Tells a parent when to use this agent. */
  description: string;
  prompt?: string;
  /** A list, or names between commas. Absent means every tool. */
  tools?: string[] | string;
  disallowedTools?: string[] | string;
  model?: string;
  effort?: Effort;
  temperature?: number;
  permissionMode?: PermissionMode;
  /** @default 100 */
  maxTurns?: number;
  /** This agent's own tokens. */
  maxTokens?: number;
  /** Counts only its own work. @default 30 */
  timeoutMins?: number;
  [field: string]: unknown;
}

export interface Diagnostic {
  path: string;
  /** 0 when it concerns a whole project. */
  line: number;
  /** After an error, nothing of the file is used. `info` needs no action. */
  severity: 'info' | 'warning' | 'error';
  message: string;
}

/** One key of a header, a TOML table or a JSON object. A key can come twice. */
export interface Entry {
  key: string;
  value: unknown;
  line: number;
}

/** A file that cannot be used. */
export class FileError extends Error {
  constructor(
    message: string,
    readonly line = 1,
    readonly severity: Diagnostic['severity'] = 'error',
  ) {
    super(message);
  }
}

/** People write `maxTurns`, `max_turns` and `Max-Turns` alike. */
export function fold(name: string): string {
  return name.toLowerCase().replace(/[-_\s]/g, '');
}
