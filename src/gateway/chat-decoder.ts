import type { JsonObject, Part, StopReason } from '../../machines/conversation.ts';
import type { Tokens } from '../../machines/usage.ts';
import { CallAssembler, type CallDelta } from './chat-calls.ts';
import { errorFromEvent, ModelError } from './model-error.ts';
import { TextShortcut } from './text-shortcut.ts';
import { type Decoder, splitPrompt } from './wire.ts';

interface Chunk {
  choices?: { delta?: Delta; message?: Delta; finish_reason?: string | null }[];
  usage?: Usage | null;
  error?: unknown;
}

interface Delta {
  content?: string | ContentPiece[] | null;
  refusal?: string | null;
  reasoning?: string | null;
  reasoning_content?: string | null;
  reasoning_details?: Detail[] | null;
  extra_content?: JsonObject;
  tool_calls?: CallDelta[] | null;
}

type ContentPiece = { type: string; text?: string; thinking?: ContentPiece[] };
type Detail = { type?: string; index?: number; text?: string; summary?: string; data?: string; signature?: string };

interface Usage {
  prompt_tokens?: number;
  completion_tokens?: number;
  total_tokens?: number;
  prompt_cache_hit_tokens?: number;
  cached_tokens?: number;
  prompt_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number } | null;
}

const STOPS: Record<string, StopReason> = {
  length: 'output-limit',
  model_length: 'context-limit',
  content_filter: 'refusal',
  tool_calls: 'for-calls',
};
const BROKEN_OFF = /abort|cancel|error|insufficient|interrupt|timeout/i;

export class ChatDecoder implements Decoder {
  characters = 0;
  ended = false;
  tokens: Tokens | undefined;
  readonly #turn: number;
  readonly #onText: (text: string) => void;
  readonly #calls = new CallAssembler();
  readonly #shortcut = new TextShortcut('content');
  readonly #details: Detail[] = [];
  #text = '';
  #reasoning = '';
  /** Reasoning goes back under the name that it came with. */
  #reasoningField: 'reasoning' | 'reasoning_content' | 'content' = 'reasoning_content';
  #extraContent: JsonObject | undefined;
  #refused = false;
  #finishReason: string | undefined;

  constructor(turn: number, onText: (text: string) => void) {
    this.#turn = turn;
    this.#onText = onText;
  }

  push(data: string): void {
    const text = this.#shortcut.match(data);
    if (text === undefined) this.#parse(data);
    else this.#say(text);
  }

  #parse(data: string): void {
    if (data === '[DONE]') {
      this.ended = true;
      return;
    }
    const { choices, usage, error }: Chunk = JSON.parse(data);
    if (usage) this.tokens = tokensOf(usage);
    if (error) throw errorFromEvent(error);
    const choice = choices?.[0];
    const delta = choice?.delta ?? choice?.message;
    if (delta) this.#take(delta);
    if (choice?.finish_reason) this.#finishReason = choice.finish_reason;
    if (!usage && !choice?.finish_reason && delta && isOnlyText(delta)) this.#shortcut.learn(data, delta.content);
  }

  finish(): { parts: Part[]; stop: StopReason } | undefined {
    // Some servers give no finish reason; their end marker is then the only sign of a whole reply.
    const reason = this.#finishReason ?? (this.ended ? 'stop' : undefined);
    if (!reason) return undefined;
    if (BROKEN_OFF.test(reason)) throw new ModelError('provider', `The server broke off the reply: ${reason}`, true);
    const parts: Part[] = [];
    const echo = this.#echo();
    if (Object.keys(echo).length > 0) parts.push({ type: 'reasoning', text: this.#reasoning, echo });
    if (this.#text) parts.push({ type: 'text', text: this.#text });
    return {
      parts: parts.concat(this.#calls.finish(this.#turn)),
      stop: this.#refused ? 'refusal' : (STOPS[reason] ?? 'finished'),
    };
  }

  #take(delta: Delta): void {
    if (typeof delta.content === 'string') this.#say(delta.content);
    else if (delta.content) for (const piece of delta.content) this.#takePiece(piece);
    if (delta.refusal) {
      this.#refused = true;
      this.#say(delta.refusal);
    }
    if (delta.reasoning_content) this.#think('reasoning_content', delta.reasoning_content);
    else if (delta.reasoning) this.#think('reasoning', delta.reasoning);
    if (delta.reasoning_details) for (const detail of delta.reasoning_details) this.#takeDetail(detail);
    if (delta.extra_content) this.#extraContent = delta.extra_content;
    if (delta.tool_calls) for (const call of delta.tool_calls) this.characters += this.#calls.push(call);
  }

  #say(text: string): void {
    if (!text) return;
    this.#text += text;
    this.characters += text.length;
    this.#onText(text);
  }

  #think(field: 'reasoning' | 'reasoning_content' | 'content', text: string): void {
    this.#reasoningField = field;
    this.#reasoning += text;
    this.characters += text.length;
  }

  #takePiece({ text = '', thinking }: ContentPiece): void {
    if (thinking) this.#think('content', thinking.map((piece) => piece.text).join(''));
    else this.#say(text);
  }

  /** OpenRouter streams one signed block as many entries, and wants it back whole. */
  #takeDetail(detail: Detail): void {
    this.characters += (detail.text ?? detail.summary ?? detail.data ?? '').length;
    const last = this.#details.at(-1);
    if (!last || detail.data || last.signature || last.type !== detail.type || last.index !== detail.index) {
      if (detail.text || detail.summary || detail.data || detail.signature) this.#details.push(detail);
      return;
    }
    const { text, summary, ...rest } = detail;
    Object.assign(last, rest);
    if (text) last.text = (last.text ?? '') + text;
    if (summary) last.summary = (last.summary ?? '') + summary;
  }

  #echo(): JsonObject {
    const echo: JsonObject = {};
    if (this.#reasoningField === 'content') {
      const thinking = { type: 'thinking', thinking: [{ type: 'text', text: this.#reasoning }] };
      echo.content = this.#text ? [thinking, { type: 'text', text: this.#text }] : [thinking];
    } else if (this.#reasoning) echo[this.#reasoningField] = this.#reasoning;
    if (this.#details.length > 0) echo.reasoning_details = this.#details;
    if (this.#extraContent) echo.extra_content = this.#extraContent;
    return echo;
  }
}

function isOnlyText(delta: Delta): delta is { content: string } {
  const others = Object.entries(delta).filter(([field, value]) => value && field !== 'content' && field !== 'role');
  return typeof delta.content === 'string' && delta.content !== '' && others.length === 0;
}

function tokensOf(usage: Usage): Tokens {
  const prompt = usage.prompt_tokens ?? 0;
  const details = usage.prompt_tokens_details;
  const cacheReadTokens = details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens ?? 0;
  return {
    ...splitPrompt(prompt, cacheReadTokens, details?.cache_write_tokens ?? 0),
    // xAI and Gemini count reasoning in the total only.
    outputTokens: Math.max(usage.completion_tokens ?? 0, (usage.total_tokens ?? 0) - prompt),
  };
}
