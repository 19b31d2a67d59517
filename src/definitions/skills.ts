import { readdirSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { claudeCode } from './dialects/claude-code.ts';
import { DIALECTS } from './dialects/index.ts';
import { kindOfKey, readFields } from './fields.ts';
import { readText } from './formats.ts';
import { readFrontMatter } from './front-matter.ts';
import type { Site } from './site.ts';
import type { Trust } from './trust.ts';

export interface Skill {
  name: string;
  description: string;
  text: string;
  /** Agents may read the files in it without asking. */
  folder: string;
  /** False when it can only be preloaded. */
  isOffered: boolean;
}

/** By lower-case name. A `skills` folder stands beside each `agents` folder, and in each plugin. */
export function loadSkills(site: Site, trust: Trust, pluginDirs: string[]): Map<string, Skill> {
  const beside = (places: string[]): string[] => [...new Set(places.map((place) => `${dirname(place)}/skills`))];
  const filesIn = (folder: string | undefined): string[] => (folder ? skillFilesIn(folder, site) : []);
  const inProject = (folder: string): string[] =>
    beside(DIALECTS.flatMap(({ projectPlaces }) => projectPlaces))
      .flatMap((path) => filesIn(site.disk.find(folder, path)))
      .filter((path) => trust.mayRead(folder, path));
  const ofProject = (isTrusted: boolean): string[] =>
    site.projectFolders.filter((folder) => trust.trusts(folder) === isTrusted).flatMap(inProject);
  const own = DIALECTS.flatMap((dialect) =>
    beside(dialect.userPlaces).flatMap((path) => filesIn(site.findOwn(dialect, path))),
  );
  const plugins = pluginDirs.flatMap((path) => filesIn(site.disk.find(resolve(site.cwd, path), 'skills')));

  const skills = new Map<string, Skill>();
  for (const path of [...ofProject(true), ...own, ...plugins, ...ofProject(false)]) {
    const skill = site.attempt(path, () => readSkill(path, site));
    if (skill && !skills.has(skill.name.toLowerCase())) skills.set(skill.name.toLowerCase(), skill);
  }
  return skills;
}

function skillFilesIn(folder: string, site: Site): string[] {
  const names = site.attempt(folder, () => readdirSync(folder).sort()) ?? [];
  return names.flatMap(
    (name) => site.disk.find(folder, `${name}/SKILL.md`) ?? site.disk.find(folder, `${name}/skill.md`) ?? [],
  );
}

function readSkill(path: string, { disk }: Site): Skill {
  const text = readText(path);
  const { headers: [entries = []] = [], body = text } = readFrontMatter(text, kindOfKey) ?? {};
  const { traits } = readFields(entries, path, claudeCode, []);
  return {
    name: traits.name || basename(dirname(path)),
    description: [traits.description, traits.whenToUse].filter(Boolean).join(' '),
    text: body,
    folder: dirname(disk.realPath(path) ?? path),
    isOffered: traits.subagent !== false,
  };
}
