// What an answer rests on besides its task: all that its agent looked at.
import * as z from 'zod/mini';
import type { Run } from '../index.ts';
import type { Look, Sight, Sights } from './sights.ts';

const count = z.optional(z.number());
const searchInput = z.object({
  pattern: z.string(),
  path: z.optional(z.string()),
  glob: z.optional(z.string()),
  type: z.optional(z.string()),
  output_mode: z.optional(z.string()),
  '-i': z.optional(z.boolean()),
  '-A': count,
  '-B': count,
  '-C': count,
  multiline: z.optional(z.boolean()),
});

/** Fills `seen` by the id of each item's agent, with what the agents below it looked at too. */
export async function noteLooks(run: Run, sights: Sights, seen: Map<string, Promise<Sight>[]>): Promise<void> {
  const calls = new Map<string, Look>();
  for await (const event of run.events(['tool_started', 'tool_ended'])) {
    if (!('callId' in event)) continue;
    const call = `${event.agentId} ${event.callId}`;
    if (event.type === 'tool_started') {
      calls.set(call, lookOf(event.tool, event.input));
      continue;
    }
    const look = calls.get(call) ?? EVERYTHING;
    calls.delete(call);
    // What the agent was refused is not looked at for it.
    if (event.isError && !sights.isInside(look)) continue;
    const id = event.agentId.split('.', 2).join('.');
    seen.set(id, [...(seen.get(id) ?? []), sights.take(look)]);
  }
}

/** For a call that cannot be made again, such as a shell's. */
const EVERYTHING: Look = { kind: 'contents', path: '.' };

function lookOf(tool: string, input: Record<string, unknown>): Look {
  if (tool === 'Read' && typeof input.file_path === 'string') return { kind: 'file', path: input.file_path };
  const { data: search } = searchInput.safeParse(input);
  if (!search) return EVERYTHING;
  const { pattern, path = '.', glob, type, output_mode: mode, multiline } = search;
  if (tool === 'Glob' && !pattern.startsWith('../'))
    return { kind: 'search', path: /^\/(?:[^*?[{]*\/)?/.exec(pattern)?.[0] ?? path, args: ['--files'], glob: pattern };
  if (tool !== 'Grep') return EVERYTHING;
  const context = Math.floor(Math.max(search['-A'] ?? 0, search['-B'] ?? 0, search['-C'] ?? 0));
  const args = [
    `--regexp=${pattern}`,
    // Even a list of names stands for the lines that matched.
    ...(mode === 'content' ? ['--line-number', `--context=${context}`] : []),
    ...(multiline ? ['--multiline', '--multiline-dotall'] : []),
    ...(search['-i'] ? ['--ignore-case'] : []),
    ...(type ? [`--type=${type}`] : []),
  ];
  return { kind: 'search', path, args, glob };
}
