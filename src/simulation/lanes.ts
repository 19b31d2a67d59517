import { group } from 'd3-array';
import { formatDuration, oneLine } from '../display.ts';
import type { Span, Track } from '../journal/tracks.ts';
import { criticalPathOf } from './critical-path.ts';
import type { Lane } from './page/data.ts';

export interface Lanes {
  lanes: Lane[];
  /** What is not drawn, in sentences that each follow a space. */
  omissions: string;
}

/** In the tree's order, from the root's start. Past the most lanes, only those on the critical path are kept. */
export function lanesOf(tracks: Track[], most: { lanes: number; spans: number }): Lanes {
  const [critical, byParent] = [criticalPathOf(tracks), group(tracks, ({ parentId }) => parentId)];
  const below = (id: string | null): Track[] =>
    (byParent.get(id) ?? []).flatMap((track) => [track, ...below(track.id)]);
  const drawn = below(null).filter(
    ({ spans }, index) => index < most.lanes || spans.some((span) => critical.has(span)),
  );
  const starts = Float64Array.from(drawn.flatMap(({ spans }) => spans.map(({ from }) => from))).sort();
  const cutAt = starts[most.spans] ?? Infinity;
  const since = (at: number): number => Math.round(at - (tracks[0]?.from ?? 0));
  const barOf = (span: Span): Lane['spans'][number] => ({
    kind: span.kind,
    from: since(span.from),
    to: since(span.to),
    isCritical: critical.has(span),
  });
  const lanes = drawn
    .filter(({ from }, index) => index < most.lanes || from < cutAt)
    .map(({ id, type, description, status, spans }) => ({
      id,
      label: '  '.repeat(id.split('.').length - 1) + oneLine(`${id} ${type} ${description}`),
      status,
      spans: spans.filter(({ from }) => from < cutAt).map(barOf),
    }));
  const omissions = [
    lanes.length < tracks.length ? ` Only ${lanes.length} of its ${tracks.length} agents are drawn.` : '',
    cutAt < Infinity ? ` Only its first ${formatDuration(since(cutAt))} are drawn.` : '',
  ];
  return { lanes, omissions: omissions.join('') };
}
