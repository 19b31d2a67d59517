import { isUsable, scopesOf, type ToolFilter } from '../../machines/tool-filters.ts';
import type { AgentDefinition } from './definition.ts';
import { ASKS_USER, FOR_PARENTS, STANDARD_TOOLS } from './tool-names.ts';

export function filtersOf({ tools, filters = [] }: AgentDefinition): ToolFilter[] {
  return tools ? [tools, ...filters] : filters;
}

/** The tools that a definition grants, in Troupe's names and with their specifiers. */
export function grantedTools(definition: AgentDefinition): string[] {
  if (definition.remote) return [];
  const filters = filtersOf(definition);
  const mayDelegate = isUsable(scopesOf(filters, 'Agent'));
  const standard = STANDARD_TOOLS.filter((tool) => tool !== ASKS_USER && (mayDelegate || !FOR_PARENTS.includes(tool)));
  const named = (definition.tools ?? []).filter(({ verdict }) => verdict !== 'deny').map(({ tool }) => tool);
  const candidates = new Set([...named.filter((tool) => tool !== '*'), ...standard]);
  return [...candidates].flatMap((tool) => {
    const scopes = scopesOf(filters, tool);
    if (!isUsable(scopes) || (definition.permissionMode === 'plan' && (tool === 'Write' || tool === 'Edit'))) return [];
    const only = scopes
      .find(({ otherwise }) => otherwise === 'deny')
      ?.exceptions.filter(({ verdict }) => verdict !== 'deny');
    return only ? [...new Set(only.map(({ specifier }) => `${tool}(${specifier})`))] : [tool];
  });
}

/** The rules that the granted tools do not show: banned patterns and tools, and calls that always ask. */
export function furtherRules(definition: AgentDefinition): { deny: string[]; ask: string[] } {
  const rules = filtersOf(definition).flat();
  const written = (wanted: typeof rules): string[] => [
    ...new Set(wanted.map(({ tool, specifier }) => (specifier === undefined ? tool : `${tool}(${specifier})`))),
  ];
  const granted = grantedTools(definition);
  const isShown = (tool: string): boolean => tool === '*' || granted.some((name) => name.startsWith(`${tool}(`));
  return {
    deny: written(
      rules.filter(({ verdict, tool, specifier }) => verdict === 'deny' && (specifier !== undefined || !isShown(tool))),
    ),
    ask: written(rules.filter(({ verdict }) => verdict === 'ask')),
  };
}
