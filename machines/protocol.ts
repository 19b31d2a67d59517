// Everything that crosses an agent's port. All of it is JSON-safe, and none of it names its sender.
import type { JsonObject, Message, Reply, ToolCall } from './conversation.ts';
import type { Ending, Failure } from './ending.ts';
import type { Permissions } from './permissions.ts';
import type { Scope } from './tool-filters.ts';

/** All that a thread needs in order to run an agent. */
export interface AgentSpec {
  id: string;
  task: string;
  /** The project folder, with links resolved. */
  cwd: string;
  /** The tools that the agent may call, built-in and custom. */
  tools: string[];
  customTools: CustomToolSpec[];
  permissions: Permissions;
  /** For the tools that its definition limits to some commands or paths. Relative patterns start at `scopeRoot`. */
  scopes: Record<string, Scope[]>;
  /** What the run's allow rules approve, by tool. */
  grants: Record<string, Scope>;
  /** The paths that rules keep it from reading, for a read-only shell. */
  readBans: Scope[];
  scopeRoot: string;
  /** Files and folders, beyond the usual ones, where a write could run code or widen an agent's rights. */
  controlPaths: string[];
  worktree?: { root: string; mainRoot: string; ancestors: string[] };
  /** Whether it has hooks before and after tool calls, and whether any of those asks a model. */
  hooks: { before: boolean; after: boolean; useModels: boolean };
  /** Folders that it may use without asking, wherever they are. */
  ownFolders: { read: string[]; write: string[] };
  preambleTokens: number;
  /** The supervisor enforces it. The agent needs it to tell its model when to wrap up. */
  maxTurns: number;
}

export interface CustomToolSpec {
  name: string;
  readOnly: boolean;
  /** The URL of a module that runs in the agent's thread. Without one, the tool runs on the host. */
  module?: string;
  /** It belongs to an MCP server. */
  isExternal?: boolean;
}

export type Wait = 'waitingForApproval' | 'waitingForChildren';

export interface ToolSummary {
  callId: string;
  isError: boolean;
  characters: number;
  /** The start and the end of the result. */
  preview: string;
}

/** These travel in batches, as arrays. */
export type AgentMessage =
  | { type: 'started'; threadId: number }
  /** History is append-only, so a request carries only the messages added since the last one. */
  | { type: 'turn-request'; messages: Message[]; inputTokens: number }
  | { type: 'waiting'; state: Wait }
  | { type: 'tool-started'; callId: string }
  | ({ type: 'tool-ended' } & ToolSummary)
  | ServiceRequest
  | { type: 'ended'; ending: Ending };

export type SupervisorMessage =
  | { type: 'turn-deferred' }
  /** Sent only after `turn-deferred`. */
  | { type: 'turn-granted' }
  /** Goes to the model with the next turn. */
  | { type: 'notice'; text: string }
  /** `objection` is a Stop hook's reason why this answer may not be the last. */
  | { type: 'model-replied'; reply: Reply; objection?: string }
  | { type: 'model-failed'; failure: Failure }
  | { type: 'service-result'; id: number; output: unknown }
  | { type: 'service-error'; id: number; error: string }
  | { type: 'stop'; ending: Ending };

/** What an actor may ask the host for. */
export interface Services {
  /** Takes a slot back after a wait. */
  slot: { input: null; output: null };
  delegate: { input: Delegation; output: string };
  skill: { input: { name: string; args: string }; output: string };
  approve: { input: Approval; output: 'allowed' | 'denied' | 'nobody-to-ask' };
  /** Rejects when a hook blocks the call. */
  beforeTool: { input: ToolCall; output: { decision?: 'allow' | 'ask'; input?: JsonObject; context?: string } };
  afterTool: { input: { call: ToolCall; text: string; isError: boolean }; output: string };
  isSandboxed: { input: null; output: boolean };
  fetch: { input: { url: string }; output: { text: string; isHtml: boolean } };
  search: { input: { query: string }; output: { title: string; url: string; extract: string }[] };
  shell: { input: { command: string; timeoutMs: number }; output: ProcessResult };
  ripgrep: { input: { args: string[]; cwd: string }; output: ProcessResult };
  /** Answers false, and writes nothing, unless the file is still at `version` (null: it does not exist). */
  write: { input: { path: string; content: string; version: string | null }; output: boolean };
  tool: { input: { name: string; input: JsonObject }; output: string };
}

export type Service = keyof Services;

export type ServiceRequest<S extends Service = Service> = {
  [Name in S]: { type: 'service-request'; id: number; service: Name; input: Services[Name]['input'] };
}[S];

export interface Delegation {
  type: string;
  description: string;
  task: string;
  model?: string;
  isolation?: 'worktree';
}

export interface Approval {
  tool: string;
  input: JsonObject;
  /** Why the call is not simply allowed, such as "it runs a command". */
  reason: string;
  /** The calls that an approval for the whole run covers, such as `Bash(npm test)`. */
  rule: string;
  /** In `auto` mode, a model may answer it. */
  isRoutine: boolean;
}

export interface ProcessResult {
  stdout: string;
  stderr: string;
  /** Null when a signal ended the process. */
  exitCode: number | null;
  /** Set when the host ended it. */
  stoppedFor?: 'time' | 'output';
}
