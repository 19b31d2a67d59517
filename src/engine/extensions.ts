// The hooks and MCP servers that a definition gets from itself and from settings.

import { messageOf } from '../../machines/text.ts';
import { isUsable, scopesOf, type ToolFilter } from '../../machines/tool-filters.ts';
import type { AgentDefinition } from '../definitions/definition.ts';
import { TroupeError } from '../errors.ts';
import { type Hook, parseHooks } from '../hooks/config.ts';
import { portable } from '../mcp/names.ts';
import type { Settings } from '../options.ts';
import type { Role } from './role.ts';

export function hooksOf({ name, hooks }: AgentDefinition, shared: Hook[], isRoot: boolean): Hook[] {
  try {
    const own = parseHooks(hooks).map(
      (hook): Hook =>
        hook.event === 'Stop' && !isRoot ? { ...hook, event: 'SubagentStop', matches: () => true } : hook,
    );
    return [...shared, ...own];
  } catch (error) {
    // It may be a guard, so the agent does not run without it.
    throw new TroupeError('INVALID_AGENT', `The hooks of the agent "${name}" are wrong. ${messageOf(error)}`);
  }
}

export function serversOf(
  { name: agent, mcpServers: own = {} }: AgentDefinition,
  shared: Settings['mcpServers'] = {},
  limits: ToolFilter[],
): Role['servers'] {
  return Object.keys({ ...shared, ...own }).flatMap((name) => {
    const config = own[name] ?? shared[name];
    if (!config)
      throw new TroupeError(
        'INVALID_AGENT',
        `The agent "${agent}" needs the MCP server "${name}", which is not configured.`,
      );
    const isOff = config.enabled === false || config.disabled === true;
    return !isOff && mayUseServer(limits, name) ? [{ name, config, isRequired: name in own }] : [];
  });
}

/** MCP names are matched in the form that models see, whichever form a rule was written in. */
export function forMcp(filter: ToolFilter): ToolFilter {
  return filter.map((rule) => ({ ...rule, tool: portable(rule.tool) }));
}

/** A server is not started for an agent that could call none of its tools. */
function mayUseServer(limits: ToolFilter[], server: string): boolean {
  const prefix = portable(`mcp__${server}__`);
  const filters = limits.map(forMcp);
  const named = filters.flat().flatMap(({ tool }) => (tool.startsWith(prefix) ? tool : []));
  return [`${prefix}\0`, ...named].some((tool) => isUsable(scopesOf(filters, tool)));
}
