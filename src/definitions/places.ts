import { join, resolve } from 'node:path';
import { withinProject } from '../../actors/paths.ts';
import { TroupeError } from '../errors.ts';
import type { WorkspaceOptions } from '../options.ts';
import type { Source } from './definition.ts';
import { claudeCode } from './dialects/claude-code.ts';
import type { Dialect } from './dialects/dialect.ts';
import { DIALECTS } from './dialects/index.ts';
import { troupe } from './dialects/troupe.ts';
import { agentDirsOf, type SettingsFile } from './settings-files.ts';
import type { Site } from './site.ts';

/** Where definitions come from, as far as their standing goes. */
export interface Provenance {
  source: Source;
  dialect: Dialect;
  /** The project folder whose trust they need. */
  folder?: string;
}

/** A folder of agent files, or one file. */
export interface Place extends Provenance {
  path: string;
  /** Each file's own keys and layout say which dialect it is in. */
  isShared?: boolean;
}

const MANAGED_FOLDER = '/etc/troupe/agents';

/** Within a source, the strongest comes first. */
export function findPlaces(site: Site, options: WorkspaceOptions, settingsFiles: SettingsFile[]): Place[] {
  const { agentFiles = [], agentDirs = [], pluginDirs = [], managedDir = site.discovers && MANAGED_FOLDER } = options;
  const shared = (source: Source, path: string): Place => ({ source, path, dialect: troupe, isShared: true });
  const named = (option: string, path: string): string => {
    const stats = site.disk.stat(resolve(site.cwd, path));
    const takesFile = option !== 'pluginDirs';
    if (stats?.isDirectory() || (takesFile && stats?.isFile())) return resolve(site.cwd, path);
    const fault = stats ? `is not a ${takesFile ? 'regular file or a ' : ''}folder` : 'does not exist';
    throw new TroupeError('INVALID_OPTION', `${option} names ${path}, which ${fault}.`, option);
  };
  const fromSettings = settingsFiles.toReversed().flatMap((file) =>
    agentDirsOf(file, site).map((path): Place => {
      const isInProject = site.projectFolders.length > 0 && withinProject(site.root, path) !== null;
      return { ...shared('extra', path), folder: file.folder ?? (isInProject ? site.root : undefined) };
    }),
  );
  return [
    ...(managedDir ? [shared('managed', managedDir)] : []),
    ...agentFiles.map((path) => shared('flag', named('agentFiles', path))),
    ...site.projectFolders.flatMap((folder) =>
      placesOfDialects(
        { source: 'project', folder },
        (dialect) => dialect.projectPlaces,
        (_, path) => site.disk.find(folder, path),
      ),
    ),
    ...agentDirs.map((path) => shared('extra', named('agentDirs', path))),
    ...fromSettings,
    ...placesOfDialects(
      { source: 'user' },
      (dialect) => dialect.userPlaces,
      (dialect, path) => site.findOwn(dialect, path),
    ),
    ...pluginDirs.map(
      (path): Place => ({ ...shared('plugin', join(named('pluginDirs', path), 'agents')), dialect: claudeCode }),
    ),
  ];
}

function placesOfDialects(
  provenance: Omit<Provenance, 'dialect'>,
  pathsOf: (dialect: Dialect) => string[],
  find: (dialect: Dialect, path: string) => string | undefined,
): Place[] {
  return DIALECTS.flatMap((dialect) =>
    pathsOf(dialect).flatMap((relativePath) => {
      const path = find(dialect, relativePath);
      return path ? [{ ...provenance, dialect, path, isShared: relativePath.startsWith('.agents/') }] : [];
    }),
  );
}
