// What an answer rests on besides its task: the files that its agent looked at.
import { relative, resolve } from 'node:path';
import type { Run, RunEvent } from '../index.ts';
import type { Reads } from './cache.ts';
import type { ReviewPlan } from './plan.ts';

/** Fills `reads` by the id of each item's agent, with what the agents below it looked at too. */
export async function noteReads(run: Run, { cache, scope }: ReviewPlan, reads: Map<string, Reads>): Promise<void> {
  if (!cache) return;
  for await (const event of run.events(['tool_started', 'tool_ended'])) {
    if (!('agentId' in event)) continue;
    const id = event.agentId.split('.', 2).join('.');
    const known = reads.get(id) ?? {};
    for (const named of pathsIn(event)) {
      const path = relative(scope.root, resolve(scope.root, named));
      known[path] ??= cache.versionOf(path);
    }
    reads.set(id, known);
  }
}

function pathsIn(event: RunEvent): string[] {
  if (event.type === 'tool_started' && event.tool === 'Read') return [String(event.input.file_path)];
  if (event.type !== 'tool_ended' || event.tool !== 'Grep') return [];
  return event.preview.split('\n').flatMap((line) => /^(.+?):\d+[:-]/.exec(line)?.[1] ?? []);
}
