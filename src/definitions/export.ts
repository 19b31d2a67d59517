import type { JsonObject } from '../../machines/conversation.ts';
import { withoutUndefined } from '../without-undefined.ts';
import { colorOf } from './define.ts';
import type { AgentDefinition } from './definition.ts';
import { DIALECTS } from './dialects/index.ts';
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
  return withoutUndefined(fields);
}

/** A copy is trusted wherever it lands, so what its original only had as a restriction must not loosen anything. */
export function render(definition: AgentDefinition, name = definition.name): string {
  const lacks = (trait: string): boolean => definition.heldBack.includes(trait);
  const fields = fieldsOf({
    ...definition,
    permissionMode: lacks('permissionMode') ? undefined : definition.permissionMode,
    model: lacks('model') ? undefined : definition.model,
    memory: lacks('memory') ? undefined : definition.memory,
  });
  return toMarkdown({ ...fields, name }, definition.prompt);
}

/** How a copy of the agent differs from what its author wrote. */
export function lossesOf({ diagnostics, heldBack, dialect, prompt }: AgentDefinition): string[] {
  const hasVariables =
    DIALECTS.some(({ id, isTemplated }) => id === dialect && isTemplated) && /\$\{\w+\}/.test(prompt);
  return [
    ...diagnostics
      .filter(({ severity }) => severity === 'warning')
      .map(({ path, line, message }) => `${path}:${line}: ${message}`),
    ...(heldBack.length > 0 ? [`Left out, since the project is not trusted: ${heldBack.join(', ')}.`] : []),
    ...(hasVariables
      ? [`Only ${dialect} files have their variables filled in. Write them out in the copy's prompt.`]
      : []),
  ];
}

function toMarkdown(fields: JsonObject, prompt: string): string {
  return `---\n${yaml().stringify(fields, { lineWidth: 0, aliasDuplicateObjects: false })}---\n\n${prompt.trim()}\n`;
}
