// When each agent of a run did what. Times are in milliseconds from the run's start, less any time that it was down.
import { promptTokens } from '../../machines/usage.ts';
import type { AgentResult } from '../engine/results.ts';
import type { Chronicle } from './chronicle.ts';
import type { AgentEntry, Entry } from './entries.ts';
import { MAP_CALL } from './plan.ts';

export interface Span {
  kind: 'queued' | 'model' | 'tools' | 'children';
  from: number;
  to: number;
  /** Of a model call. The input includes cached tokens. */
  tokens?: { inputTokens: number; outputTokens: number };
}

export interface Track extends Pick<AgentResult, 'id' | 'parentId' | 'type' | 'description' | 'status'> {
  from: number;
  to: number;
  /** In order, and without overlap. */
  spans: Span[];
  /** When a message started it again, after it had ended. */
  continuedAt?: number[];
  /** Set for an item of a map. A follow-up names the agent whose ending added it. */
  item?: { cause: string | undefined };
}

const WAIT_FOR_CHILDREN = ['Agent', 'AgentSwarm', 'AgentOutput', 'SendMessage'];

/** Follows one agent's entries. */
class Tracker {
  readonly track: Track;
  lastChildEndedAt = 0;

  constructor({ id, parentId, type, description, status }: AgentResult, at: number) {
    this.track = { id, parentId, type, description, status, from: at, to: at, spans: [] };
  }

  take(entry: AgentEntry, at: number): void {
    if (entry.type === 'revived' || entry.type === 'continued') this.track.to = at;
    if (entry.type === 'continued') this.track.continuedAt = [...(this.track.continuedAt ?? []), at];
    if (entry.type === 'started') this.#until(at, 'queued');
    if (entry.type === 'result' && !WAIT_FOR_CHILDREN.includes(entry.tool)) this.#until(at, 'tools');
    if (entry.type === 'reply' || entry.type === 'spent') {
      this.#until(Math.min(at, this.track.to + (entry.waitedMs ?? 0)), 'queued');
      const tokens = { inputTokens: promptTokens(entry.usage), outputTokens: entry.usage.outputTokens };
      this.track.spans.push({ kind: 'model', from: this.track.to, to: at, tokens });
      this.track.to = at;
    }
    if (entry.type === 'exchange' || entry.type === 'ended') {
      const isWaiting = this.lastChildEndedAt > this.track.to || this.track.spans.length === 0;
      this.#until(this.lastChildEndedAt, 'children');
      this.#until(at, isWaiting ? 'queued' : 'tools');
    }
  }

  #until(to: number, kind: Span['kind']): void {
    const { spans, to: from } = this.track;
    if (to <= from) return;
    const last = spans.at(-1);
    if (last?.kind === kind && last.to === from) last.to = to;
    else spans.push({ kind, from, to });
    this.track.to = to;
  }
}

export function tracksOf(entries: Iterable<Entry>, { agents, plan }: Chronicle): Track[] {
  const trackers = new Map<string, Tracker>();
  /** Of the follow-ups, in the order of their items. */
  const causes: string[] = [];
  let [now, lastAt, lastEnded] = [0, 0, ''];
  for (const entry of entries) {
    if (entry.type !== 'run' && entry.type !== 'resumed') now += Math.max(0, entry.at - lastAt);
    lastAt = entry.at;
    const dossier = 'agent' in entry && agents.get(entry.agent);
    if (!dossier) continue;
    if (entry.type === 'accepted') trackers.set(entry.agent, new Tracker(dossier.outcome, now));
    trackers.get(entry.agent)?.take(entry, now);
    const parent = entry.type === 'ended' && trackers.get(dossier.facts.parentId ?? '');
    if (parent) parent.lastChildEndedAt = now;
    if (parent && dossier.facts.depth === 1) lastEnded = entry.agent;
    if (entry.type === 'items') for (const _ of entry.items) causes.push(lastEnded);
  }
  const given = (plan?.items.length ?? 0) - causes.length;
  return Array.from(trackers.values(), ({ track }) => {
    const item = agents.get(track.id)?.errand?.item;
    return item?.call === MAP_CALL ? { ...track, item: { cause: causes[item.index - given] } } : track;
  });
}
