import type { JsonObject, ToolCall } from '../../machines/conversation.ts';
import { parseJson } from '../json.ts';
import { checkCallCount } from './reply-limits.ts';
import { toolCall, withUniqueIds } from './wire.ts';

export interface CallDelta {
  index?: number;
  id?: string | null;
  function?: { name?: string | null; arguments?: string | JsonObject | null };
  extra_content?: JsonObject;
}

interface Draft {
  id: string;
  index: number | undefined;
  name: string;
  argumentText: string;
  echo?: JsonObject;
}

/** Assembles streamed tool calls. Servers leave out, repeat and reuse both ids and indexes, so neither is trusted alone. */
export class CallAssembler {
  readonly #drafts: Draft[] = [];

  /** Returns how many characters the delta added. */
  push(delta: CallDelta): number {
    const { name, arguments: given } = delta.function ?? {};
    const argumentText = typeof given === 'object' && given ? JSON.stringify(given) : (given ?? '');
    const draft = this.#continued(delta, argumentText) ?? this.#begin(delta);
    const before = draft.name.length;
    draft.id ||= delta.id ?? '';
    draft.name ||= name ?? '';
    draft.argumentText += argumentText;
    if (delta.extra_content) draft.echo = { extra_content: delta.extra_content };
    return draft.name.length - before + argumentText.length;
  }

  finish(turn: number): ToolCall[] {
    const calls = this.#drafts
      .filter((draft) => draft.name || draft.argumentText)
      .map(({ id, name, argumentText, echo }) => ({
        ...toolCall(id, name || 'unnamed', argumentText),
        ...(echo && { echo }),
      }));
    return withUniqueIds(calls, turn);
  }

  #begin({ index }: CallDelta): Draft {
    const draft = { id: '', index, name: '', argumentText: '' };
    checkCallCount(this.#drafts.push(draft));
    return draft;
  }

  /** The call that a delta continues, unless it starts a new one. */
  #continued({ id, index, function: call }: CallDelta, argumentText: string): Draft | undefined {
    const draft = this.#drafts.findLast(
      (draft) => (index == null || draft.index === index) && (!id || !draft.id || draft.id === id),
    );
    if (!draft?.name) return draft;
    if (id && !draft.id) return undefined;
    if (!call?.name) return draft;
    // A name comes again either because it is on every delta, or because this is another call.
    const repeatsFinishedCall = Boolean(id) && !argumentText;
    const isFinished = draft.argumentText.trimEnd().endsWith('}') && parseJson(draft.argumentText) !== undefined;
    return call.name === draft.name && (!isFinished || repeatsFinishedCall) ? draft : undefined;
  }
}
