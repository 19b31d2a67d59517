import { bisector, group } from 'd3-array';
import type { Span, Track } from '../journal/tracks.ts';
import { stintsOf } from './stints.ts';

const byEnd = bisector<Track, number>(({ to }) => to);

/** The spans that the root's ending waited for: its own, and in place of a wait, those of the child that ended it. */
export function criticalPathOf(tracks: Track[]): Set<Span> {
  const byParent = group(
    stintsOf(tracks).sort((a, b) => a.to - b.to),
    ({ parentId }) => parentId,
  );
  const path = new Set<Span>();

  /** Backwards from its end. Returns its start. */
  function walk({ id, spans, from, to }: Track): number {
    const children = byParent.get(id) ?? [];
    let [at, unseen] = [to, children.length];
    for (const span of spans.toReversed()) {
      while (span.kind === 'children' && at > span.from) {
        const last = byEnd.right(children, at, 0, unseen) - 1;
        const child = children[last];
        if (!child || child.to <= span.from) break;
        unseen = last;
        at = walk(child);
      }
      if (span.from < at && span.kind !== 'children') path.add(span);
      at = Math.min(at, span.from);
    }
    return from;
  }

  const [root] = byParent.get(null) ?? [];
  if (root) walk(root);
  return path;
}
