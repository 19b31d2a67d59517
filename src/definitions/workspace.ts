import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { stricterMode } from '../../machines/permissions.ts';
import { messageOf } from '../../machines/text.ts';
import { TroupeError } from '../errors.ts';
import type { Environment } from '../gateway/gateway.ts';
import { DEFAULTS, parseSettings, type Settings } from '../options.ts';
import type { Diagnostic } from './definition.ts';
import type { AgentFolder } from './load.ts';
import { readText } from './read-text.ts';

export interface WorkspaceOptions {
  cwd: string;
  env: Environment;
  /** Lets the project's settings do more than restrict. */
  trust?: boolean;
}

export interface Workspace {
  /** Ready to spread into the options of `createEngine`. */
  options: Settings & { cwd: string; env: Environment; agentFolders: AgentFolder[] };
  diagnostics: Diagnostic[];
}

const LIMITS = ['maxConcurrent', 'maxThreads', 'maxDepth', 'maxAgents', 'maxTurns', 'maxTokens', 'timeoutMs'] as const;

/** Finds the user's and the project's settings and agent folders, as the `troupe` command does. */
export function loadWorkspace({ cwd, env, trust = false }: WorkspaceOptions): Workspace {
  const home = env.HOME || homedir();
  const troupeHome = resolve(env.TROUPE_HOME || join(home, '.troupe'));
  const userPath = join(troupeHome, 'settings.json');
  const projectPath = resolve(cwd, '.troupe', 'settings.json');
  const user = readSettings(userPath);
  const project = projectPath === userPath ? {} : readSettings(projectPath);
  const usable = trust ? project : restrictionsOf(project, user);
  const heldBack = Object.keys(project).filter((key) => !(key in usable));
  const message = `This project is not trusted, so these settings are held back: ${heldBack.join(', ')}. Pass --trust to use them.`;

  const folders: AgentFolder[] = [
    { source: 'user', path: join(home, '.claude', 'agents') },
    { source: 'user', path: join(troupeHome, 'agents') },
    { source: 'project', path: resolve(cwd, '.claude', 'agents') },
    { source: 'project', path: resolve(cwd, '.troupe', 'agents') },
  ];
  return {
    options: {
      ...user,
      ...usable,
      ...(env.TROUPE_MODEL && { model: env.TROUPE_MODEL }),
      disallowedTools: [...(user.disallowedTools ?? []), ...(usable.disallowedTools ?? [])],
      providers: { ...user.providers, ...usable.providers },
      agents: { ...user.agents, ...usable.agents },
      cwd,
      env,
      agentFolders: folders.filter(({ path }, index) => folders.findIndex((other) => other.path === path) === index),
    },
    diagnostics: heldBack.length > 0 ? [{ path: projectPath, line: 1, severity: 'warning', message }] : [],
  };
}

function readSettings(path: string): Settings {
  if (!existsSync(path)) return {};
  try {
    return parseSettings(JSON.parse(readText(path).trim() || '{}'));
  } catch (error) {
    // The parser's own message quotes the file, which may hold a key.
    const position = /position \d+/.exec(messageOf(error))?.[0];
    const notJson = `It is not valid JSON${position ? ` at ${position}` : ''}. Look for a comment or a stray comma.`;
    throw new TroupeError('INVALID_SETTINGS', `${path}: ${error instanceof SyntaxError ? notJson : messageOf(error)}`);
  }
}

/** The settings that make a run no larger and no freer than the user's own do. A stranger's branch gets only these. */
function restrictionsOf(project: Settings, user: Settings): Settings {
  const own = { maxTokens: Infinity, timeoutMs: Infinity, ...DEFAULTS, ...user };
  const lowered = LIMITS.filter((limit) => (project[limit] ?? Infinity) <= own[limit] && limit in project);
  const { permissionMode, disallowedTools } = project;
  return {
    ...Object.fromEntries(lowered.map((limit) => [limit, project[limit]])),
    ...(permissionMode && stricterMode(permissionMode, own.permissionMode) === permissionMode && { permissionMode }),
    ...(disallowedTools && { disallowedTools }),
  };
}
