import type { $ZodType } from 'zod/v4/core';
import type { CustomTool } from '../actors/custom-tool.ts';
import type { JsonObject } from '../machines/conversation.ts';
import type { PermissionMode } from '../machines/permissions.ts';
import type { PolicySource } from '../machines/policies/policy.ts';
import type { Approval, Question } from '../machines/protocol.ts';
import type { AgentFields, Source } from './definitions/definition.ts';
import type { ItemResult } from './engine/results.ts';
import type { ModelSetting } from './gateway/catalogue.ts';
import type { Environment } from './gateway/connections.ts';
import type { HostProvider } from './gateway/host-model.ts';
import type { Provider } from './gateway/providers.ts';
import type { Item } from './journal/plan.ts';
import type { WebSearchSetting } from './services/web-search.ts';

/** What can differ from run to run. Given to the engine, these are the defaults of its runs. */
export interface RunSettings {
  /** `PROVIDER/ID`, or `sim`. It is never guessed. */
  model?: string;
  /** The root agent's definition. */
  agent?: string;
  /** The root is at depth 0. @default 2 */
  maxDepth?: number;
  /** Subagents that models may start. @default 500 */
  maxAgents?: number;
  /** The root's turns. @default 100 */
  maxTurns?: number;
  /** Input, cached and output tokens of all agents together. */
  maxTokens?: number;
  /** In US dollars, for all agents together. Every model of the run then needs a known price. */
  maxCost?: number;
  timeoutMs?: number;
  /** For the scheduling policy. Under `priority`, the highest goes first. @default 0 */
  priority?: number;
  /** The most tokens that one reply may hold. The default depends on the wire format. */
  maxOutputTokens?: number;
  /** In tokens. Contexts are compacted to fit it, or their model's own window if that is known and smaller. */
  contextWindow?: number;
  /** @default 'default' */
  permissionMode?: PermissionMode;
  /** Rules such as `Bash(git diff:*)`, for calls that need no approval. */
  allowedTools?: string[];
  /** Rules for calls that no agent may make. */
  disallowedTools?: string[];
  /** More rules, as Claude Code's settings have them. The order is deny, ask, allow. */
  permissions?: { allow?: string[]; ask?: string[]; deny?: string[] };
  appendSystemPrompt?: string;
  /** A JSON Schema for the root's answer; or its text, or the path of its file. */
  jsonSchema?: JsonObject | string;
}

/** The options that a settings file can hold. */
export interface Settings extends RunSettings {
  /** Agents at work at once, over all runs. @default 16 */
  maxConcurrent?: number;
  /** Past this many live agents, actors share threads. @default 64 */
  maxThreads?: number;
  /** A model stream that makes no progress for this long is retried. @default 300_000 */
  idleTimeoutMs?: number;
  /** A thread that does not answer for this long is killed. @default 10_000 */
  threadTimeoutMs?: number;
  /** A thread whose heap outgrows this is killed. @default 1024 */
  threadHeapMb?: number;
  /** Orders the agents that wait: a built-in's name, a module's path, or a policy. @default 'shortest-remaining' */
  policy?: string | PolicySource;
  /** For the command only. @default 'text' */
  outputFormat?: 'text' | 'json' | 'stream-json';
  /** By the name that starts their models' names. A program may also give one that runs in its own process. */
  providers?: Record<string, Provider | HostProvider>;
  /** Prices and windows by `PROVIDER/ID`, over the catalogue's. */
  models?: Record<string, ModelSetting>;
  /** Models for aliases such as `haiku`, or for the tiers `fast`, `balanced` and `strong`. */
  modelAliases?: Record<string, string>;
  /** By event, as in an agent's definition. These fire for every agent. */
  hooks?: JsonObject;
  /** By name. Every agent whose tool list allows it gets their tools. */
  mcpServers?: Record<string, JsonObject>;
  /** False sandboxes no command, and keeps read-only shells to known ones. @default true */
  sandbox?: boolean;
  /** Without it, there is no WebSearch tool. */
  webSearch?: WebSearchSetting;
  /** Hosts, with or without a port, that WebFetch may reach although their addresses are private. */
  allowPrivateHosts?: string[];
  /** More folders of agent files. */
  agentDirs?: string[];
  /** Sources of agents, weakest first. They swap places among themselves; `managed` always wins. */
  sourceOrder?: Source[];
}

/** What decides which agents there are. */
export interface WorkspaceOptions extends Settings {
  /** The project folder. @default process.cwd() */
  cwd?: string;
  /** Where keys, base URLs and proxies come from. Commands get it too, less the keys. @default process.env */
  env?: Environment;
  /** Reads the user's and the project's settings, agents, skills and AGENTS.md, as the command does. @default false */
  discover?: boolean;
  /** Trusts the project, whether or not `troupe trust` has. A recorded run has a list, of just what it trusted. @default false */
  trust?: boolean | string[];
  /** Definitions by name. */
  agents?: Record<string, AgentFields>;
  agentFiles?: string[];
  /** Files in the form of `.mcp.json`. */
  mcpConfig?: string[];
  /** Each may hold `agents` and `skills` folders. */
  pluginDirs?: string[];
  /** @default '/etc/troupe/agents', with `discover` */
  managedDir?: string;
}

export interface EngineOptions extends WorkspaceOptions {
  /** Where runs are journalled, so that they can be resumed. Without it, nothing is written to disk. */
  journalDir?: string;
  /** A tool runs on the host's thread. The URL of a module whose default export is a tool runs in the agent's. */
  tools?: (CustomTool | URL)[];
  /**
   * Asked about each call that needs approval. `true` or `'once'` allows it, and `'run'` also all that `request.rule`
   * covers for the rest of the run. Without it, such calls are denied. The signal aborts when no answer is needed any more.
   */
  approve?: (request: ApprovalRequest, context: { signal: AbortSignal }) => ApprovalAnswer | Promise<ApprovalAnswer>;
  /** Puts an agent's question to a person, who may give no answer. Without it, there is no AskUserQuestion tool. */
  ask?: (
    request: QuestionRequest,
    context: { signal: AbortSignal },
  ) => string | undefined | Promise<string | undefined>;
}

export interface RunOptions<Output = unknown> extends RunSettings {
  /** A zod schema for the root's answer, which becomes the result's `output`. */
  schema?: $ZodType<Output>;
  /** Aborting it cancels the run. */
  signal?: AbortSignal;
}

export interface MapOptions<Output = unknown> extends RunOptions<Output> {
  /** Called as each item ends. The items that it returns go before all that wait, and join the result's `items`. */
  followUp?(ended: ItemResult<Output>): Item[];
}

export type ApprovalAnswer = boolean | 'once' | 'run';

/** The agent that wants something of a person. */
export interface Asker {
  runId: string;
  /** It spells out the ancestry: `1.2.1` is a child of `1.2`. */
  agentId: string;
  agentType: string;
  /** The types of the agents from the root down to this one. */
  ancestry: string[];
}

export interface QuestionRequest extends Asker, Question {}

export interface ApprovalRequest extends Asker, Omit<Approval, 'isRoutine'> {
  /** The folder that the call's relative paths start from. */
  cwd: string;
}

export const DEFAULTS = {
  maxConcurrent: 16,
  maxThreads: 64,
  maxDepth: 2,
  maxAgents: 500,
  maxTurns: 100,
  subagentTimeoutMs: 30 * 60_000,
  idleTimeoutMs: 300_000,
  threadTimeoutMs: 10_000,
  threadHeapMb: 1024,
  permissionMode: 'default',
} as const;

/** More than any model's window holds. */
export const MAX_TASK_CHARACTERS = 32_000_000;
