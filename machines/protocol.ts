// Everything that crosses an agent's port. All of it is JSON-safe, and none of it names its sender.
import type { Overflow } from './compaction.ts';
import type { Context } from './context.ts';
import type { JsonObject, Message, Reply, ToolCall } from './conversation.ts';
import type { Ending, Failure } from './ending.ts';
import type { Permissions } from './permissions.ts';
import type { ActorStep, CallResult, SeenFile } from './steps.ts';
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
  /** Where its run saves outputs that are too long for a context. */
  outputsFolder: string;
  preambleCharacters: number;
  /** In tokens. */
  contextWindow: number;
  /** The supervisor enforces it. The agent needs it to tell its model when to wrap up. */
  maxTurns: number;
  earlierTurns?: number;
  hasMail?: boolean;
  past?: Past;
}

/** Where an actor takes up work that another began: itself before a restart, or the parent of a fork. */
export interface Past {
  context: Context;
  turn: number;
  /** The reply of this turn has been paid for, and is about to be delivered again. */
  awaitsReply: boolean;
  seenFiles: SeenFile[];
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

/** For how many of its running children an agent waits before it takes its mail. */
export type MailWait = 'none' | 'some' | 'all';

export interface TurnRequest {
  type: 'turn-request';
  /** A context is append-only, so these are only the messages added since the last request, unless it is new. */
  messages: Message[];
  isNewContext: boolean;
  inputTokens: number;
  /** Set when it asks for a summary, which is no turn. */
  summary?: { outputTokens: number; toolsOff: boolean };
}

/** These travel in batches, as arrays. */
export type AgentMessage =
  | { type: 'started'; threadId: number }
  | TurnRequest
  | { type: 'step'; step: ActorStep }
  | { type: 'collect-mail'; wait: MailWait }
  | { type: 'waiting'; state: Wait }
  | { type: 'tool-started'; call: number }
  /** A call that a stop broke off has no result: it is made again, or reported as unknown, if the agent goes on. */
  | { type: 'tool-ended'; result: CallResult; durationMs: number; isBrokenOff?: boolean }
  | { type: 'save-output'; path: string; text: string }
  | ServiceRequest
  | { type: 'ended'; ending: Ending };

/** Why an answer may not be the last. */
export interface Objection {
  note: string;
  awaitsMail?: boolean;
}

/** The calls of a reply that must not run again. Those that are not `isRecorded` have yet to be reported. */
export type Settled = (CallResult & { isRecorded: boolean; awaitsHooks?: boolean })[];

export interface ModelFailure {
  failure: Failure;
  overflow?: Overflow;
}

export type SupervisorMessage =
  | { type: 'turn-deferred' }
  /** Sent only after `turn-deferred`. */
  | { type: 'turn-granted' }
  | { type: 'mail-waiting' }
  /** Answers `collect-mail`. */
  | { type: 'mail'; letters: string[] }
  | { type: 'model-replied'; reply: Reply; objection?: Objection; settled?: Settled }
  | ({ type: 'model-failed' } & ModelFailure)
  | { type: 'service-result'; id: number; output: unknown }
  | { type: 'service-error'; id: number; error: string }
  | { type: 'stop'; ending: Ending };

/** The tool's result; or the child whose report is, once it comes. */
export type Handover = { text: string } | { awaits: string };

/** What an actor may ask the host for. */
export interface Services {
  /** Takes a slot back after a wait. */
  slot: { input: null; output: null };
  /** Answers once the journal says that the call may have changed something. */
  begin: { input: null; output: null };
  delegate: { input: Delegation; output: Handover };
  /** Rejects, with the reports, if no item completed. */
  swarm: { input: { prompt: string; items?: string[]; glob?: string; type: string }; output: string };
  manage: { input: { id: string; action: 'wait' | 'status' | 'kill' }; output: Handover };
  message: { input: { to: string; text: string }; output: Handover };
  /** Waits for a child's end. Rejects, with the report, if it did not complete. */
  report: { input: { id: string }; output: string };
  savedOutput: { input: { path: string; offset: number; limit: number }; output: string };
  skill: { input: { name: string; args: string }; output: string };
  approve: { input: Approval; output: 'allowed' | 'denied' | 'nobody-to-ask' };
  question: { input: Question[]; output: string };
  /** Rejects when a hook blocks the call. */
  beforeTool: {
    input: ToolCall;
    output: { decision?: 'allow' | 'ask'; question?: string; input?: JsonObject; context?: string };
  };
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
  [Name in S]: { type: 'service-request'; id: number; call: number; service: Name; input: Services[Name]['input'] };
}[S];

export interface Delegation {
  type: string;
  description: string;
  task: string;
  model?: string;
  isolation?: 'worktree';
  inBackground?: boolean;
  isFork?: boolean;
  outputSchema?: JsonObject;
}

export interface Approval {
  /** As in the call's events. */
  callId: string;
  tool: string;
  input: JsonObject;
  /** Why the call is not simply allowed, such as "it runs a command". */
  reason: string;
  /** The calls that an approval for the whole run covers, such as `Bash(npm test)`. */
  rule: string;
  /** In `auto` mode, a model may answer it. */
  isRoutine: boolean;
}

export interface Question {
  question: string;
  /** Suggestions. Any text is an answer. */
  options: { label: string; description: string }[];
}

export interface ProcessResult {
  stdout: string;
  stderr: string;
  /** Null when a signal ended the process. */
  exitCode: number | null;
  /** Set when the host ended it. */
  stoppedFor?: 'time' | 'output';
}
