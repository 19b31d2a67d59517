import type { JsonObject, Preamble } from '../../machines/conversation.ts';
import type { AgentSpec } from '../../machines/protocol.ts';
import type { AgentBudget } from '../../machines/supervisor/signals.ts';
import type { ToolFilter } from '../../machines/tool-filters.ts';
import type { AgentDefinition } from '../definitions/definition.ts';
import type { Workspace } from '../definitions/workspace.ts';
import type { Model, Tuning } from '../gateway/model.ts';
import type { Hook } from '../hooks/config.ts';

/** A definition, resolved for one place in one run. Siblings of a type share it, and so share a cacheable prefix. */
export interface Role {
  definition: AgentDefinition;
  /** As it was when the role was cast. */
  workspace: Workspace;
  depth: number;
  model: Model;
  tuning: Tuning;
  preamble: Preamble;
  /** The types in its preamble; undefined when it cannot delegate. */
  agentTypes: string[] | undefined;
  /** The output limit that the user set. */
  outputTokens: number | undefined;
  budget: AgentBudget;
  spec: Omit<AgentSpec, 'id' | 'task' | 'maxTurns' | 'contextWindow' | 'outputsFolder'>;
  messagesSiblings: boolean;
  /** It gets a worktree of its own. */
  isolates: boolean;
  /** It works in one, its own or an ancestor's. */
  isInWorktree: boolean;
  hooks: Hook[];
  /** The MCP servers whose tools it could use. Without a `required` one, it does not start. */
  servers: { name: string; config: JsonObject; isRequired: boolean }[];
  /** For those tools, which are known only once their servers are up. */
  rules: { limits: ToolFilter[]; approvals: ToolFilter };
}
