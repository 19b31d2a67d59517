import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentDefinition } from './definition.ts';
import { readText } from './formats.ts';
import type { Site } from './site.ts';

export interface Memory {
  folder: string;
  /** The start of its MEMORY.md, as it is now. */
  text: string;
}

const MAX_LINES = 200;
const MAX_CHARACTERS = 25_000;

/** Claude Code's agents keep the memory that they have there. */
export function memoryOf({ memory, name, dialect, root, trusted }: AgentDefinition, site: Site): Memory | undefined {
  if (!memory) return undefined;
  const product = dialect === 'claude-code' ? '.claude' : '.troupe';
  const userBase = product === '.troupe' ? site.troupeHome : join(site.home, product);
  const base = memory === 'user' ? userBase : join(root ?? site.root, product);
  const folder = join(base, memory === 'local' ? 'agent-memory-local' : 'agent-memory', name);
  const path = join(folder, 'MEMORY.md');
  // A project's memory comes with its branch, so even for a trusted agent it may not be a link to the user's files.
  if (!existsSync(path) || ((memory !== 'user' || !trusted) && site.isOutside(realpathSync.native(path))))
    return { folder, text: '' };
  return { folder, text: readText(path).split('\n', MAX_LINES).join('\n').slice(0, MAX_CHARACTERS).toWellFormed() };
}
