import type { JsonObject } from '../../machines/conversation.ts';
import { colorOf } from './define.ts';
import type { AgentDefinition } from './definition.ts';
import { yaml } from './formats.ts';
import { filtersOf, furtherRules, grantedTools } from './listing.ts';

/** The fields of a file in Troupe's own dialect that defines the same agent. */
export function fieldsOf(definition: AgentDefinition): JsonObject {
  const { name, description, model, timeoutMs, color, remote, mcpServers } = definition;
  const { deny, ask } = furtherRules(definition);
  const hasAllowList = filtersOf(definition).some((filter) =>
    filter.some(
      ({ tool, specifier, verdict }) =>
        (tool === '*' && verdict === 'deny') || (specifier !== undefined && verdict === 'allow'),
    ),
  );
  const same = (...traits: (keyof AgentDefinition)[]): JsonObject =>
    Object.fromEntries(traits.map((trait) => [trait, definition[trait]]));
  const fields = {
    name,
    description,
    ...same('whenToUse'),
    tools: hasAllowList ? grantedTools(definition) : undefined,
    disallowedTools: deny.length > 0 ? deny : undefined,
    permission: ask.length > 0 ? { ask } : undefined,
    model: model?.length === 1 ? model[0] : model,
    ...same('effort', 'temperature', 'contextWindow', 'permissionMode', 'maxTurns', 'maxTokens'),
    timeoutMins: timeoutMs && timeoutMs / 60_000,
    color: color === colorOf(name) && !definition.origins.color ? undefined : color,
    ...same('initialPrompt', 'showOutput', 'subagent', 'mainAgent', 'skills', 'memory', 'hooks'),
    mcpServers,
    ...same('isolation', 'background', 'allowSubagentCommunication'),
    ...(remote && { kind: 'remote', agentCardUrl: remote.cardUrl, agentCardJson: remote.card, auth: remote.auth }),
  };
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
}

export function toMarkdown(fields: JsonObject, prompt: string): string {
  return `---\n${yaml().stringify(fields, { lineWidth: 0, aliasDuplicateObjects: false })}---\n\n${prompt.trim()}\n`;
}
