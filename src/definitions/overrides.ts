import { withoutUndefined } from '../without-undefined.ts';
import type { AgentDefinition, Traits } from './definition.ts';
import { addTraits, readFields } from './fields.ts';
import { entriesOf } from './formats.ts';
import type { SettingsFile } from './settings-files.ts';
import type { Site } from './site.ts';
import { type Trust, withoutPowers } from './trust.ts';

/** Applies each settings file's overrides in turn. Those of an untrusted project can only restrict. */
export function applyOverrides(
  definitions: AgentDefinition[],
  files: SettingsFile[],
  customTools: string[],
  site: Site,
  trust: Trust,
): void {
  for (const { path, dialect, folder, overrides } of files) {
    for (const { what, applies, fields, isDefault } of overrides) {
      const { traits, diagnostics } = readFields(entriesOf(fields), path, dialect, customTools);
      const { name: _, ...changes } = traits;
      site.diagnostics.push(...diagnostics);
      // What an administrator defines is not the user's to change.
      const targets = definitions.filter((each) => each.source !== 'managed' && applies(each));
      if (folder && targets.length === 0 && what.startsWith('the override')) {
        site.diagnostics.push({ path, line: 1, severity: 'warning', message: `No agent has the name in ${what}.` });
      }
      const onlyDisables = Object.keys(changes).join() === 'enabled' && !changes.enabled;
      const isTrusted =
        !folder ||
        onlyDisables ||
        trust.allows(folder, what, [fields, changes.permissionMode && toolsOf(targets)], fields);
      const usable = isTrusted ? changes : restrictionsIn(changes);
      for (const definition of targets) {
        if (Object.keys(usable).length < Object.keys(changes).length) trust.heldBack.add(what);
        if (isDefault) addDefaults(definition, usable, isTrusted);
        else if (isTrusted) replaceTraits(definition, usable, path);
        else addTraits({ traits: definition, origins: definition.origins }, capped(usable), path);
      }
    }
  }
}

function addDefaults(definition: AgentDefinition, defaults: Traits, isTrusted: boolean): void {
  const traits = { ...definition.asSubagent };
  if (isTrusted) Object.assign(traits, defaults);
  else addTraits({ traits, origins: {} }, capped(defaults), '');
  definition.asSubagent = traits;
}

/** A looser mode is trusted for these tools, not for any that a later branch adds. */
function toolsOf(definitions: AgentDefinition[]): unknown {
  return definitions.map(({ tools, filters }) => [tools, filters]);
}

function replaceTraits(definition: AgentDefinition, changes: Traits, origin: string): void {
  const { filters, mcpServers, ...replaced } = changes;
  // Switching an agent on does not lift what its lack of trust holds back.
  if (definition.heldBack.includes('remote')) delete replaced.enabled;
  Object.assign(definition, replaced);
  for (const trait of Object.keys(replaced) as (keyof Traits)[]) definition.origins[trait] = origin;
  if (replaced.model) definition.modelIsTrusted = true;
  addTraits({ traits: definition, origins: definition.origins }, { filters, mcpServers }, origin);
}

function restrictionsIn({ tools, filters, maxTurns, maxTokens, timeoutMs, enabled, permissionMode }: Traits): Traits {
  return {
    ...withoutUndefined({ tools, filters, maxTurns, maxTokens, timeoutMs }),
    ...(enabled === false && { enabled }),
    ...(permissionMode === 'plan' && { permissionMode }),
  };
}

function capped(traits: Traits): Traits {
  return withoutUndefined(withoutPowers(traits));
}
