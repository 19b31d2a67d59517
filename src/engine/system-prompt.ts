import { MAIN_AGENT } from '../definitions/built-in.ts';
import type { AgentDefinition } from '../definitions/definition.ts';
import { DIALECTS } from '../definitions/dialects/index.ts';
import type { Memory } from '../definitions/memory.ts';
import type { Skill } from '../definitions/skills.ts';
import type { Workspace } from '../definitions/workspace.ts';

export interface Situation {
  workspace: Workspace;
  isRoot: boolean;
  isReadOnly: boolean;
  /** Its path comes with the task, so that siblings still share this prompt. */
  isInWorktree: boolean;
  preloaded: Skill[];
  memory: (Memory & { isWritable: boolean }) | undefined;
  appended: string | undefined;
}

const FOR_USER = 'Your last message is the result that the user gets.';
const FOR_PARENT = 'Your last message is your report, and it is all that the agent who sent you will see.';
const HONESTY = 'Say plainly what you could not do or check, and pass on any such gap that a subagent reports.';

export function systemPrompt(definition: AgentDefinition, situation: Situation): string {
  const { workspace, isRoot, isReadOnly, isInWorktree, preloaded, memory, appended } = situation;
  const circumstances = [
    `The project is ${isInWorktree ? 'the worktree that your task names' : workspace.site.cwd}, on ${process.platform}. Relative paths start there.`,
    ...(isReadOnly ? ['You are read-only, and so is any subagent of yours.'] : []),
    `Nobody can answer questions. ${isRoot ? FOR_USER : FOR_PARENT} ${HONESTY}`,
  ];
  const sections = [
    ownPrompt(definition, workspace),
    circumstances.join('\n'),
    ...workspace.instructions.map((text) => `# From the project's AGENTS.md\n\n${text}`),
    ...preloaded.map((skill) => skillText(skill, '')),
    memory && memoryText(memory),
    appended,
  ];
  return sections.filter(Boolean).join('\n\n');
}

export function skillText({ name, folder, text }: Skill, args: string): string {
  const filled =
    text.includes('$ARGUMENTS') || !args ? text.replaceAll('$ARGUMENTS', () => args) : `${text}\n\nArguments: ${args}`;
  return `# Skill: ${name}\n\nIts files are in ${folder}.\n\n${filled}`;
}

function memoryText({ folder, text, isWritable }: Memory & { isWritable: boolean }): string {
  const duty = isWritable ? ' Keep what you learn of lasting use there, with MEMORY.md as a short index.' : '';
  return `# Your memory\n\nYour notes from earlier runs are in ${folder}.${duty}\n\n${text || 'MEMORY.md is empty.'}`;
}

/** A variable that is not known stays as it is written. */
function ownPrompt({ prompt, dialect }: AgentDefinition, { site, skills }: Workspace): string {
  if (!DIALECTS.find(({ id }) => id === dialect)?.isTemplated) return prompt;
  const variables = new Map([
    ['base_prompt', MAIN_AGENT.prompt],
    ['cwd', site.cwd],
    ['os', process.platform],
    ['skills', [...skills.values()].map(({ name }) => name).join(', ')],
  ]);
  return prompt.replace(/\$\{(\w+)\}/g, (written, name) => variables.get(name) ?? written);
}
