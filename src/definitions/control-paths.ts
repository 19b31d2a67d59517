import { readdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { withinProject } from '../../actors/paths.ts';
import { isControlPath } from '../../machines/sensitive-paths.ts';
import type { Settings, WorkspaceOptions } from '../options.ts';
import { isPolicyFile } from '../parse-options.ts';
import type { AgentDefinition } from './definition.ts';
import { scriptsNamedIn } from './scripts.ts';
import type { SettingsFile } from './settings-files.ts';
import type { Site } from './site.ts';

/** The agent files, settings and scripts that no name gives away, and where a write could widen what agents may do. */
export function controlPathsOf(
  { site, settings, agents }: { site: Site; settings: Settings; agents: AgentDefinition[] },
  { agentFiles = [], mcpConfig = [], pluginDirs = [] }: WorkspaceOptions,
  settingsFiles: SettingsFile[],
): string[] {
  const { cwd, root, disk } = site;
  const named = [
    ...(settings.agentDirs ?? []),
    ...agentFiles,
    ...mcpConfig,
    ...pluginDirs,
    ...[settings.policy].filter(isPolicyFile),
  ];
  const known = [
    ...readdirSync(cwd)
      .filter(isControlPath)
      .map((name) => resolve(cwd, name)),
    ...[...settingsFiles, ...agents].flatMap(({ path }) => path ?? []),
  ];
  // A write is judged by where it really goes, and a link can put that under any name.
  const linked = known.map((path) => disk.realPath(path) ?? path).filter((real, index) => real !== known[index]);
  const commands = [settings, ...agents].map(({ hooks, mcpServers }) => [hooks, mcpServers]);
  const scripts = [...new Set([cwd, root])].flatMap((folder) => scriptsNamedIn(commands, folder, site));
  return [site.troupeHome, ...named.map((path) => resolve(cwd, path)), ...linked, ...scripts].filter(
    (path) => withinProject(path, cwd) === null,
  );
}
