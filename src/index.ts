export type { ActorInfo } from '../actors/agent-actor.ts';
export type { CustomTool, CustomToolContext } from '../actors/custom-tool.ts';
export { locate } from '../actors/paths.ts';
export type { Message, Part, ToolResult, ToolSchema } from '../machines/conversation.ts';
export { describeEnding, type Ending, type Failure, type FailureReason, type Limit } from '../machines/ending.ts';
export { faultInGlob } from '../machines/globs.ts';
export { type PermissionMode, stricterMode } from '../machines/permissions.ts';
export type { AgentView, Policy, PolicySource, Rank, RunView } from '../machines/policies/policy.ts';
export type { Price } from '../machines/prices.ts';
export { costOf } from '../machines/prices.ts';
export { isSecret } from '../machines/sensitive-paths.ts';
export { clip, didYouMean, messageOf } from '../machines/text.ts';
export { estimateTokens, type Tokens, totalTokens } from '../machines/usage.ts';
export {
  type AgentStore,
  openAgents,
  type Scope,
  type Written,
} from './definitions/agent-store.ts';
export type { AgentFields, Diagnostic, Source } from './definitions/definition.ts';
export type { AgentDetails, AgentSummary } from './definitions/summary.ts';
export { formatCost, formatDuration, formatTokens, harmless, oneLine, plural, UNIT_MS } from './display.ts';
export type { Conversation, ConversationOptions } from './engine/conversation.ts';
export { draftAgent } from './engine/draft-agent.ts';
export { createEngine, type Engine } from './engine/engine.ts';
export type { EventType, RunEvent } from './engine/events.ts';
export { itemSections } from './engine/items.ts';
export type { Delivery } from './engine/messaging.ts';
export { labelOf, workOf } from './engine/reports.ts';
export type {
  AgentResult,
  AgentSnapshot,
  AgentState,
  ItemResult,
  RunResult,
  RunSnapshot,
  RunSummary,
  Usage,
} from './engine/results.ts';
export { totalUsage } from './engine/results.ts';
export type { Run } from './engine/run-handle.ts';
export type { LiveActor } from './engine/threads.ts';
export { defineTool } from './engine/toolbox.ts';
export type { Update } from './engine/updates.ts';
export { type ErrorCode, TroupeError } from './errors.ts';
export { CATALOGUE_DATE, factsOf, type ModelSetting, priceOf } from './gateway/catalogue.ts';
export type { HostProvider, HostReply, HostRequest } from './gateway/host-model.ts';
export { PROVIDERS, type Provider } from './gateway/providers.ts';
export type { Item } from './journal/plan.ts';
export { openRuns, type RecordedRun, type RunStore } from './journal/run-store.ts';
export type { Stats } from './journal/stats.ts';
export type { Span, Track } from './journal/tracks.ts';
export { describePassage, type Passage } from './journal/transcript.ts';
export type {
  ApprovalAnswer,
  ApprovalRequest,
  EngineOptions,
  MapOptions,
  QuestionRequest,
  RunOptions,
  RunSettings,
  Settings,
  WorkspaceOptions,
} from './options.ts';
export { writeWhole } from './services/files.ts';
export { filesMatching } from './services/glob.ts';
export { listWorktrees, pruneWorktrees, type WorktreeInfo } from './services/worktree-list.ts';
export type { KeptWorktree } from './services/worktrees.ts';
