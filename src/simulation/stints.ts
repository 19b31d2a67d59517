import { bisectRight } from 'd3-array';
import type { Track } from '../journal/tracks.ts';

/** A subagent that was continued becomes one track for each time that its parent set it to work. The spans are the same objects. */
export function stintsOf(tracks: Track[]): Track[] {
  const restarts = new Map(tracks.map(({ id, parentId, continuedAt = [] }) => [id, parentId ? continuedAt : []]));
  const stintAt = (id: string, at: number): string => `${id}#${bisectRight(restarts.get(id) ?? [], at)}`;
  return tracks.flatMap((track) =>
    [track.from, ...(restarts.get(track.id) ?? [])].map((from): Track => {
      const id = stintAt(track.id, from);
      const spans = track.spans.filter((span) => stintAt(track.id, span.from) === id);
      const parentId = track.parentId && stintAt(track.parentId, from);
      const item = track.item && { cause: track.item.cause && stintAt(track.item.cause, from) };
      return { ...track, id, parentId, from, to: spans.at(-1)?.to ?? from, spans, item };
    }),
  );
}
