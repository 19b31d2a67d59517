import type { Part, StopReason } from '../../machines/conversation.ts';
import type { Tokens } from '../../machines/usage.ts';
import { errorFromEvent, ModelError } from './model-error.ts';
import { type Decoder, splitPrompt, toolCall, withUniqueIds } from './wire.ts';

type Piece = { type?: string; text?: string; refusal?: string };
type Item = {
  type: string;
  id?: string;
  status?: string;
  phase?: string | null;
  content?: Piece[] | null;
  summary?: Piece[];
  call_id?: string;
  name?: string;
  arguments?: string;
};

interface Response {
  status?: string;
  output?: Item[] | null;
  incomplete_details?: { reason?: string } | null;
  error?: unknown;
  usage?: {
    input_tokens?: number;
    output_tokens?: number;
    input_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number } | null;
  } | null;
}

/** A whole response has no `type`. */
interface StreamEvent extends Response {
  type?: string;
  output_index: number;
  item: Item;
  delta?: string;
  response: Response;
}

interface Draft {
  item: Item;
  streamed: string;
  isDone: boolean;
}

/** Any other reason leaves a reply unfinished, and the model can go on. */
const STOPS: Record<string, StopReason> = { max_output_tokens: 'output-limit', content_filter: 'refusal' };

export class ResponsesDecoder implements Decoder {
  characters = 0;
  ended = false;
  tokens: Tokens | undefined;
  readonly #turn: number;
  readonly #onText: (text: string) => void;
  /** By `output_index`, because some servers change an item's id from event to event. */
  readonly #drafts = new Map<number, Draft>();
  #speaker: Draft | undefined;
  #stop: StopReason | undefined;

  constructor(turn: number, onText: (text: string) => void) {
    this.#turn = turn;
    this.#onText = onText;
  }

  push(data: string): void {
    if (data === '[DONE]') return;
    const event: StreamEvent = JSON.parse(data);
    switch (event.type) {
      case 'response.output_text.delta':
      case 'response.refusal.delta':
      case 'response.function_call_arguments.delta':
      case 'response.reasoning_summary_text.delta':
      case 'response.reasoning_text.delta':
        this.#extend(this.#drafts.get(event.output_index), event.delta ?? '');
        break;
      case 'response.output_item.added':
      case 'response.output_item.done':
        this.#put(event.output_index, event.item, event.type.endsWith('done'));
        break;
      case 'response.completed':
      case 'response.incomplete':
      case 'response.failed':
        this.#end({ status: event.type.slice('response.'.length), ...event.response });
        break;
      case 'error':
        throw errorFromEvent(event.error ?? event);
      case undefined:
        if (event.output || event.error) this.#end(event);
    }
  }

  finish(): { parts: Part[]; stop: StopReason } | undefined {
    if (!this.#stop) return undefined;
    const items = [...this.#drafts].sort(([a], [b]) => a - b).map(([, draft]) => itemOf(draft));
    const hasAnswer = items.some(({ phase }) => phase === 'final_answer');
    const parts = items.flatMap((item) => partsOf(item, hasAnswer));
    return { parts: withUniqueIds(parts, this.#turn), stop: this.#stop === 'finished' ? stopOf(items) : this.#stop };
  }

  #put(index: number, item: Item, isDone: boolean): void {
    const draft = Object.assign(this.#drafts.get(index) ?? { streamed: '' }, { item, isDone });
    this.#drafts.set(index, draft);
    // An item is progress even when, like hidden reasoning, it has no text.
    this.characters++;
    if (isDone && !draft.streamed) this.#extend(draft, item.arguments ?? textIn(item));
  }

  #extend(draft: Draft | undefined, more: string): void {
    this.characters += more.length;
    if (!draft || !more) return;
    draft.streamed += more;
    if (draft.item.type !== 'message') return;
    this.#onText(this.#speaker && this.#speaker !== draft ? `\n\n${more}` : more);
    this.#speaker = draft;
  }

  #end({ status, output, incomplete_details, error, usage }: Response): void {
    if (usage) {
      const { cached_tokens, cache_write_tokens } = usage.input_tokens_details ?? {};
      const prompt = splitPrompt(usage.input_tokens, cached_tokens ?? 0, cache_write_tokens ?? 0);
      this.tokens = { ...prompt, outputTokens: usage.output_tokens ?? 0 };
    }
    if (error) throw errorFromEvent(error);
    if (status !== 'completed' && status !== 'incomplete')
      throw new ModelError('provider', `The server broke off the reply: ${status}`, true);
    if (![...this.#drafts.values()].some(({ isDone }) => isDone))
      for (const [index, item] of (output ?? []).entries()) this.#put(index, item, true);
    this.#stop = status === 'completed' ? 'finished' : (STOPS[incomplete_details?.reason ?? ''] ?? 'paused');
    this.ended = true;
  }
}

/** An item that never ended holds what was streamed. Its encrypted reasoning may be partial, and is left out. */
function itemOf({ item, streamed, isDone }: Draft): Item {
  if (isDone) return item;
  const { type, id, phase, call_id, name } = item;
  return { type, id, phase, call_id, name, status: 'incomplete', content: [{ text: streamed }], arguments: streamed };
}

function partsOf(item: Item, hasAnswer: boolean): Part[] {
  const { type, id, status, phase } = item;
  if (type === 'function_call') {
    // Cut off before its arguments, it would pass for a call that has none.
    if (status === 'incomplete' && !item.arguments) return [];
    return [{ ...toolCall(item.call_id ?? '', item.name ?? 'unnamed', item.arguments ?? ''), echo: { id } }];
  }
  // Remarks on the way to an answer are no part of it, and would spoil one that has to be JSON.
  if (type === 'message' && !(hasAnswer && phase === 'commentary'))
    return [{ type: 'text', text: textIn(item), echo: { id, status, phase } }];
  return [{ type: 'reasoning', text: textIn(item), echo: item }];
}

function stopOf(items: Item[]): StopReason {
  if (items.some(({ content }) => content?.some(({ type }) => type === 'refusal'))) return 'refusal';
  if (items.some(({ type }) => type === 'function_call')) return 'for-calls';
  return items.findLast(({ type }) => type === 'message')?.phase === 'commentary' ? 'paused' : 'finished';
}

function textIn({ summary, content }: Item): string {
  if (summary?.length) return summary.map(({ text }) => text).join('\n\n');
  return (content ?? []).map(({ text, refusal }) => text ?? refusal).join('');
}
