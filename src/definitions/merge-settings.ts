import type { JsonObject } from '../../machines/conversation.ts';
import { stricterMode } from '../../machines/permissions.ts';
import { DEFAULTS, type Settings } from '../options.ts';
import type { SettingsFile } from './settings-files.ts';
import type { Trust } from './trust.ts';

const LIMITS = [
  'maxConcurrent',
  'maxThreads',
  'maxDepth',
  'maxAgents',
  'maxTurns',
  'maxTokens',
  'maxCost',
  'timeoutMs',
];

/** What an untrusted project sets counts only if it makes a run no larger and no freer than it would be. */
export function mergeSettings(files: SettingsFile[], given: Settings, trust: Trust): Settings {
  let merged: Settings = {};
  for (const { folder, settings } of files) {
    // Of its rules, only those that approve need trust.
    const { permissions = {}, ...others } = settings;
    const granting = permissions.allow ? { ...others, permissions: { allow: permissions.allow } } : others;
    const usable = Object.entries(granting).filter(([key, value]) => {
      if (!folder || restricts(key, value, merged)) return true;
      if (trust.allows(folder, `the setting ${key}`, key === 'policy' ? { policy: value } : value, value)) return true;
      if (!(key in given)) trust.heldBack.add(`the setting ${key}`);
      return false;
    });
    merged = combine(merged, Object.fromEntries(usable));
    const { ask, deny } = permissions;
    merged = combine(merged, { permissions: { ask, deny } });
  }
  return combine(merged, given);
}

/** Rules, hooks, servers, providers, models and aliases add up. For the rest, the later wins. */
export function combine<T extends Settings>(earlier: Settings, later: T): T {
  const both = <Item>(pick: (settings: Settings) => Item[] | undefined): Item[] => [
    ...(pick(earlier) ?? []),
    ...(pick(later) ?? []),
  ];
  const events = Object.keys({ ...earlier.hooks, ...later.hooks });
  return {
    ...earlier,
    ...later,
    allowedTools: both(({ allowedTools }) => allowedTools),
    disallowedTools: both(({ disallowedTools }) => disallowedTools),
    permissions: Object.fromEntries(
      (['allow', 'ask', 'deny'] as const).map((list) => [list, both(({ permissions }) => permissions?.[list])]),
    ),
    hooks: Object.fromEntries(events.map((event) => [event, both(({ hooks }) => [hooks?.[event] ?? []].flat())])),
    mcpServers: { ...earlier.mcpServers, ...later.mcpServers },
    providers: { ...earlier.providers, ...later.providers },
    models: { ...earlier.models, ...later.models },
    modelAliases: { ...earlier.modelAliases, ...later.modelAliases },
  };
}

function restricts(key: string, value: unknown, current: Settings): boolean {
  const now: JsonObject = { ...DEFAULTS, ...current };
  if (LIMITS.includes(key)) return Number(value) <= Number(now[key] ?? Infinity);
  if (key === 'permissionMode') return stricterMode(value as never, now[key] as never) === value;
  // The agents in extra folders are judged one by one.
  return key === 'disallowedTools' || key === 'agentDirs';
}
