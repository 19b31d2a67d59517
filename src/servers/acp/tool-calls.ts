// How a tool call looks in an editor. Its input comes from a model, and may be of any shape.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { PlanEntry, ToolCall, ToolCallContent, ToolKind } from '@agentclientprotocol/sdk';
import * as z from 'zod/mini';
import { isSecret, locate, oneLine } from '../../index.ts';

export interface Use {
  tool: string;
  input: Record<string, unknown>;
}

/** The kind of each tool, and the field that says what a call is about. */
const LOOKS = new Map<string, [ToolKind, string]>([
  ['Read', ['read', 'file_path']],
  ['Write', ['edit', 'file_path']],
  ['Edit', ['edit', 'file_path']],
  ['Glob', ['search', 'pattern']],
  ['Grep', ['search', 'pattern']],
  ['Bash', ['execute', 'command']],
  ['WebFetch', ['fetch', 'url']],
  ['WebSearch', ['fetch', 'query']],
  ['Skill', ['read', 'skill']],
  ['TodoWrite', ['think', '']],
  ['Agent', ['think', 'description']],
  ['AgentSwarm', ['think', 'prompt']],
  ['SendMessage', ['other', 'to']],
]);
const TITLE_CHARACTERS = 120;
const MAX_OLD_BYTES = 2 ** 20;

const todoList = z.object({
  todos: z.array(z.object({ content: z.string(), status: z.enum(['pending', 'in_progress', 'completed']) })),
});

export function describeCall({ tool, input }: Use, cwd: string): Omit<ToolCall, 'toolCallId'> {
  const [kind, field] = LOOKS.get(tool) ?? ['other', ''];
  const about = input[field] ?? (tool === 'Agent' && input.prompt);
  const title = oneLine(`${tool} ${typeof about === 'string' ? about : ''}`);
  const path = field === 'file_path' ? about : kind === 'search' && input.path;
  const line = Number.isSafeInteger(input.offset) && tool === 'Read' ? Math.max(Number(input.offset), 1) : undefined;
  return {
    title: shortened(title),
    name: tool,
    kind,
    locations: typeof path === 'string' ? [{ path: resolve(cwd, path), line }] : [],
    rawInput: input,
  };
}

/** `mayRead` says that the call has not run yet, so the file still holds what a `Write` replaces. */
export function changesOf({ tool, input }: Use, cwd: string, mayRead: boolean): ToolCallContent[] {
  const { file_path: file, content, old_string: oldText, new_string: newText } = input;
  if (typeof file !== 'string') return [];
  const path = resolve(cwd, file);
  if (tool === 'Edit' && typeof oldText === 'string' && typeof newText === 'string')
    return [{ type: 'diff', path, oldText, newText }, ...(input.replace_all ? [asContent('At every match.')] : [])];
  if (tool !== 'Write' || typeof content !== 'string') return [];
  const before = mayRead ? textBefore(cwd, path) : undefined;
  const diff: ToolCallContent = { type: 'diff', path, oldText: before === content ? null : before, newText: content };
  const isUnknown = before === undefined || before === content;
  return isUnknown ? [diff, asContent('This is the whole file. What it held before is not shown.')] : [diff];
}

export function planOf({ tool, input }: Use): PlanEntry[] | undefined {
  if (tool !== 'TodoWrite') return undefined;
  return z.safeParse(todoList, input).data?.todos.map((todo) => ({ ...todo, priority: 'medium' }));
}

function asContent(text: string): ToolCallContent {
  return { type: 'content', content: { type: 'text', text } };
}

/** Editors render content as Markdown. In a fence that it cannot close, text stays text. */
export function asVerbatim(text: string): ToolCallContent {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return asContent(`${fence}\n${text}\n${fence}`);
}

/** It is cut between words, since part of a key could no longer be recognised and hidden. */
function shortened(title: string): string {
  if (title.length <= TITLE_CHARACTERS) return title;
  return `${title
    .slice(0, TITLE_CHARACTERS)
    .replace(/[\w.+=-]+$/, '')
    .toWellFormed()}…`;
}

/** Null for a new file. Undefined for one that is large, or that an agent could not read without asking. */
function textBefore(cwd: string, given: string): string | null | undefined {
  try {
    const { path, inProject } = locate(cwd, given);
    if (!existsSync(path)) return null;
    const stats = statSync(path);
    const isShown = inProject !== null && !isSecret(path) && stats.isFile() && stats.size <= MAX_OLD_BYTES;
    return isShown ? readFileSync(path, 'utf8') : undefined;
  } catch {
    return undefined;
  }
}
