// What a run is given, what of that goes into its journal, and what a resumed run makes of it.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { type $ZodType, toJSONSchema } from 'zod/v4/core';
import { isJsonObject, type JsonObject } from '../../machines/conversation.ts';
import { messageOf } from '../../machines/text.ts';
import { MAIN_AGENT, MAP_ROOT } from '../definitions/built-in.ts';
import type { AgentDefinition } from '../definitions/definition.ts';
import { parseTable, readText } from '../definitions/formats.ts';
import { combine } from '../definitions/merge-settings.ts';
import type { Workspace } from '../definitions/workspace.ts';
import { TroupeError } from '../errors.ts';
import type { Chronicle } from '../journal/chronicle.ts';
import type { Given } from '../journal/entries.ts';
import type { EngineOptions, RunSettings } from '../options.ts';
import { runSettingsIn } from '../parse-options.ts';
import { checkSameDefinition } from './revival.ts';

/** Never the environment, providers, hooks or servers, which can hold credentials. */
const RECORDED = [
  'maxConcurrent',
  'maxThreads',
  'idleTimeoutMs',
  'threadTimeoutMs',
  'threadHeapMb',
  'agentFiles',
  'mcpConfig',
  'pluginDirs',
  'models',
] as const;
/** Without these, a run would go on with fewer guards or fewer tools than it had. */
const NEEDED_AGAIN = ['hooks', 'mcpServers', 'tools'] as const;

export function givenOf(options: EngineOptions, settings: RunSettings, workspace: Workspace): Given {
  const { agents = {}, policy, trust } = options;
  const withheld = Object.keys(agents).filter((name) => {
    const { hooks, mcpServers, remote } = workspace.lookUp(name) ?? {};
    return hooks || mcpServers || remote;
  });
  const engine = {
    ...Object.fromEntries(RECORDED.map((name) => [name, options[name]])),
    ...(typeof policy === 'string' && { policy }),
    // Trust for one run is bound to what the project asked for then, like stored trust.
    ...(trust && { trust: workspace.trust.granted }),
    agents: Object.fromEntries(Object.entries(agents).filter(([name]) => !withheld.includes(name))),
  };
  const withheldOptions = NEEDED_AGAIN.filter((name) => Object.keys(options[name] ?? {}).length > 0);
  return { settings: runSettingsIn(settings), engine, withheld, withheldOptions };
}

/** What is given `now` replaces what was given `before`. Bans are the exception: a resume lifts none. */
export function overriding(before: RunSettings, now: RunSettings[]): RunSettings {
  const isReplaced = (rules: (settings: RunSettings) => unknown): boolean => now.some(rules);
  const kept = {
    ...before,
    ...(isReplaced(({ allowedTools }) => allowedTools) && { allowedTools: [] }),
    ...(isReplaced(({ permissions }) => permissions?.allow) && { permissions: { ...before.permissions, allow: [] } }),
  };
  return now.reduce<RunSettings>((all, next) => combine(all, next), kept);
}

/** The root's definition. Throws if this engine is not one in which the run can go on. */
export function rootToResume(
  { header, root, plan, given, agents }: Chronicle,
  workspace: Workspace,
  options: EngineOptions,
): AgentDefinition {
  if (header.cwd !== workspace.site.cwd && existsSync(header.cwd)) {
    throw new TroupeError('INVALID_OPTION', `cwd must be the run's own folder, ${header.cwd}.`, 'cwd');
  }
  const missing = given.withheld.filter((name) => !options.agents?.[name]);
  if (missing.length > 0) {
    const message = `agents must give "${missing.join('", "')}" again. A definition that can hold credentials is not journalled.`;
    throw new TroupeError('INVALID_OPTION', message, 'agents');
  }
  const absent = NEEDED_AGAIN.find((name) => given.withheldOptions.includes(name) && !options[name]);
  if (absent) {
    const message = `${absent} must be given again, by the program that started this run: that option is not journalled.`;
    throw new TroupeError('INVALID_OPTION', message, absent);
  }
  if (plan?.hasFollowUps) {
    const advice = 'If it is a review, run troupe review again: that pays only for what is left.';
    throw new TroupeError('INVALID_TASK', `Only the program that started this run can go on with it. ${advice}`);
  }
  if (plan) return MAP_ROOT;
  if (root === undefined) return MAIN_AGENT;
  const [definition, earlier] = [workspace.require(root), agents.get('1')];
  if (earlier) checkSameDefinition(earlier, definition);
  return earlier?.opening?.worktree ? { ...definition, isolation: 'worktree' } : definition;
}

/** From a zod schema, a JSON Schema, its text, or the path of its file. */
export function jsonSchemaOf(
  zod: $ZodType | undefined,
  given: RunSettings['jsonSchema'],
  cwd: string,
): JsonObject | undefined {
  if (zod) return toJSONSchema(zod, { io: 'input', unrepresentable: 'any' }) as JsonObject;
  if (given === undefined || isJsonObject(given)) return given;
  const isInline = given.trimStart().startsWith('{');
  try {
    if (isInline) return JSON.parse(given);
    if (!existsSync(resolve(cwd, given))) throw new Error('There is no such file.');
    const schema = parseTable(readText(resolve(cwd, given)), given);
    // Any answer would fit it.
    if (Object.keys(schema).length === 0) throw new Error('It is empty.');
    return schema;
  } catch (error) {
    const message = `jsonSchema ${isInline ? 'is not valid JSON' : `${given} cannot be read`}: ${messageOf(error)}`;
    throw new TroupeError('INVALID_OPTION', message, 'jsonSchema');
  }
}
