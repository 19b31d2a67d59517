import { bisectLeft, bisectRight, group } from 'd3-array';
import { priceOf } from '../gateway/catalogue.ts';
import type { RecordedRun } from '../journal/run-store.ts';
import type { Track } from '../journal/tracks.ts';
import { demandOf } from './demand.ts';
import type { AgentScript, Turn } from './scenario.ts';
import { DEFAULT_SETTING } from './spec.ts';
import { stintsOf } from './stints.ts';
import type { Workload } from './workload.ts';

/** Each call and each tool takes as long as it did. Only the waiting is worked out anew. */
export function recordedWorkload(run: RecordedRun): Workload {
  const { limits, provider } = DEFAULT_SETTING;
  const { runId, agents } = run.result;
  const tracks = stintsOf(run.tracks());
  const byParent = group(tracks, ({ parentId, item }) => item?.cause ?? parentId);
  const root = tracks[0] ? scriptOf(tracks[0], byParent) : { type: 'main', prefixTokens: 0, turns: [] };
  const price = priceOf(agents[0]?.model ?? '', run.given.models);
  const unfinished = agents.filter(({ status }) => status !== 'completed').length;
  return {
    name: `run ${runId.slice(0, 8)}`,
    source: 'recorded',
    caveats: [
      ...(unfinished > 0
        ? [`${unfinished} of its ${agents.length} agents did not complete. Only the work that was done is played.`]
        : []),
      ...(price ? [] : ['Its price is unknown, so the cost is at the default prices.']),
    ],
    limits: { ...limits, maxConcurrent: run.given.maxConcurrent ?? limits.maxConcurrent },
    provider: { ...provider, price: price ?? provider.price },
    takes: [],
    isStream: false,
    expectedSize: () => demandOf(root, provider),
    draw: () => [{ arrivalMs: 0, priority: 0, root }],
  };
}

function scriptOf({ id, type, spans, item }: Track, byParent: Map<string | null, Track[]>): AgentScript {
  // The first turn holds what came before any call.
  const turns: Turn[] = [{ call: undefined, toolMs: 0, children: [] }];
  const calls = spans.filter(({ kind }) => kind === 'model');
  for (const { kind, from, to, tokens } of spans) {
    if (kind === 'tools') (turns.at(-1) as Turn).toolMs += to - from;
    if (!tokens) continue;
    const call = { ...tokens, inputTokens: tokens.inputTokens || 1, modelMs: to - from, faults: 0 };
    turns.push({ call, toolMs: 0, children: [] });
  }
  const [starts, ends] = [calls.map(({ from }) => from), calls.map(({ to }) => to)];
  const below = byParent.get(id) ?? [];
  // Its follow-ups start when it has ended, so they are played as the children of one more turn.
  const followUps = below.filter((child) => child.item?.cause).map((child) => scriptOf(child, byParent));
  if (followUps.length > 0) turns.push({ call: undefined, toolMs: 0, children: followUps });
  for (const child of below.filter((each) => !each.item?.cause)) {
    const turn = bisectRight(ends, child.from);
    const overlapTurns = Math.max(0, bisectLeft(starts, child.to) - turn);
    turns[turn]?.children.push({ ...scriptOf(child, byParent), overlapTurns });
  }
  return { type, prefixTokens: 0, turns, item: item && (item.cause ? 'follow-up' : 'given') };
}
