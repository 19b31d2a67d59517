import type { ToolSchema } from '../../machines/conversation.ts';
import type { AgentSpec } from '../../machines/protocol.ts';
import { messageOf } from '../../machines/text.ts';
import { isUsable, scopesOf } from '../../machines/tool-filters.ts';
import { grantOf } from '../definitions/rules.ts';
import { withScriptsPinned } from '../definitions/scripts.ts';
import { portable, uniqueName } from '../mcp/names.ts';
import type { McpTool } from '../mcp/pool.ts';
import { forMcp } from './extensions.ts';
import type { Seat } from './seat.ts';

export interface WithMcpTools {
  spec: AgentSpec;
  schemas: ToolSchema[];
  tools: Map<string, McpTool>;
}

/** Starts an agent's servers, and adds to its spec those of their tools that it may use. */
export async function withMcpTools({ run, role, signal, spec: given }: Seat): Promise<WithMcpTools> {
  const { servers, rules, workspace } = role;
  const leftOutOf = (server: string) => (tool: string, fault: string) =>
    run.warn(`The tool "${tool}" of the MCP server "${server}" is left out: ${fault}.`);
  const lists = await Promise.all(
    servers.map(({ name, config, isRequired }) =>
      run.mcp.toolsOf(withScriptsPinned(config, workspace.site), given.cwd, leftOutOf(name)).catch((error) => {
        const cause = `The MCP server "${name}" cannot be used: ${messageOf(error)}`;
        if (isRequired) throw new Error(cause);
        if (!signal.aborted) run.warn(`${cause}. Agents go on without it.`);
        return [];
      }),
    ),
  );
  const [limits, approvals] = [rules.limits.map(forMcp), forMcp(rules.approvals)];
  const { spec, schemas, tools }: WithMcpTools = { spec: structuredClone(given), schemas: [], tools: new Map() };
  const taken = new Set<string>();
  for (const [index, { name: server }] of servers.entries()) {
    for (const tool of lists[index] ?? []) {
      const [name, inRules] = [uniqueName(server, tool.tool, taken), portable(`mcp__${server}__${tool.tool}`)];
      const scopes = scopesOf(limits, inRules);
      if (!isUsable(scopes) || (spec.permissions.mode === 'plan' && !tool.isReadOnly)) continue;
      const grant = tool.isTrusted ? { otherwise: 'allow' as const, exceptions: [] } : grantOf(approvals, inRules);
      tools.set(name, tool);
      schemas.push({ name, description: tool.description, inputSchema: tool.inputSchema });
      spec.tools.push(name);
      spec.customTools.push({ name, readOnly: tool.isReadOnly, isExternal: true });
      if (scopes.length > 0) spec.scopes[name] = scopes;
      if (grant) spec.grants[name] = grant;
    }
  }
  spec.preambleCharacters += JSON.stringify(schemas).length;
  return { spec, schemas, tools };
}
