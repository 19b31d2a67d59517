// Anthropic Messages.
import type { BetaThinkingConfigAdaptive } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import type { ContentBlockParam, RawContentBlockDelta, Usage } from '@anthropic-ai/sdk/resources/messages';
import type { JsonObject, Message, Part, StopReason } from '../../machines/conversation.ts';
import { NO_TOKENS, type Tokens } from '../../machines/usage.ts';
import type { Effort } from './model.ts';
import { errorFromEvent, ModelError } from './model-error.ts';
import { TextShortcut } from './text-shortcut.ts';
import { type Decoder, toolCall, type Wire } from './wire.ts';

/** The API needs an output limit on every call. Every current model allows this much. */
export const ANTHROPIC_REPLY_TOKENS = 32_000;

const FIXED_TEMPERATURE = /claude-[a-z]+-(?:4-[7-9]|[5-9])(?!\d)/;
/** These bind reasoning to all that came before it. A newer one says so itself, the first time that it matters. */
export const BINDS_REASONING = /claude-(?:(?:opus|sonnet)-5-[5-9]|fable-5-[1-9])(?!\d)/;
export const BINDING_BROKEN = /bound to a different conversation/;
/**
 * Lets the server drop reasoning whose history has changed, as after compaction. It is sent from the first call on,
 * because changing the thinking settings later would lose the cache.
 */
const DROP_UNBOUND = {
  header: { 'anthropic-beta': 'thinking-binding-controls-2026-08-01' },
  thinking: {
    type: 'adaptive',
    block_binding: { prefix_mismatch_behavior: 'drop_block' },
  } satisfies BetaThinkingConfigAdaptive,
};
const CACHE = { type: 'ephemeral' };

export const anthropicWire: Wire = {
  path: '/v1/messages',
  historyField: 'messages',
  headers: (key, isBound) => ({
    'anthropic-version': '2023-06-01',
    ...(isBound && DROP_UNBOUND.header),
    ...(key && { 'x-api-key': key }),
  }),
  encodePreamble: (model, { system, tools }) => ({
    fields: {
      model,
      stream: true,
      // One mark for what siblings share, and one that the server moves along the history.
      system: [{ type: 'text', text: system, cache_control: CACHE }],
      cache_control: CACHE,
      ...(tools.length > 0 && {
        tools: tools.map(({ name, description, inputSchema }) => ({ name, description, input_schema: inputSchema })),
      }),
    },
    messages: [],
  }),
  encodeMessage: (message) => [{ role: message.role, content: blocksOf(message) }],
  encodeOptions: ({ model, isBound, toolsOff, outputTokens, effort, temperature }) => ({
    ...(isBound && { thinking: DROP_UNBOUND.thinking }),
    ...(effort && takesEffort(model, effort) && { output_config: { effort } }),
    ...(!FIXED_TEMPERATURE.test(model) && temperature !== undefined && { temperature: Math.min(temperature, 1) }),
    max_tokens: outputTokens ?? ANTHROPIC_REPLY_TOKENS,
    ...(toolsOff && { tool_choice: { type: 'none' } }),
  }),
  createDecoder: (_turn, onText) => new MessagesDecoder(onText),
};

function takesEffort(model: string, effort: Effort): boolean {
  if (effort === 'none' || effort === 'minimal' || /claude-(?:3|haiku-4|sonnet-4-5)/.test(model)) return false;
  return effort !== 'xhigh' || !/claude-[a-z]+-4-[56]/.test(model);
}

function blocksOf(message: Message): (ContentBlockParam | JsonObject)[] {
  if (message.role === 'assistant') return message.parts.flatMap(blocksOfPart);
  const results = message.results.map(
    ({ callId, text, isError }): ContentBlockParam => ({
      type: 'tool_result',
      tool_use_id: callId,
      content: text,
      ...(isError && { is_error: true }),
    }),
  );
  const { text, sharedCharacters = 0 } = message;
  const shared = blocksOfPart({ type: 'text', text: text.slice(0, sharedCharacters) });
  const own = blocksOfPart({ type: 'text', text: text.slice(sharedCharacters) });
  return [...results, ...shared.map((block) => ({ ...block, cache_control: CACHE })), ...own];
}

function blocksOfPart(part: Part): (ContentBlockParam | JsonObject)[] {
  switch (part.type) {
    case 'text':
      return part.text.trim() ? [{ type: 'text', text: part.text }] : [];
    case 'call':
      return [{ type: 'tool_use', id: part.id, name: part.name, input: part.input }];
    case 'reasoning':
      return [part.echo];
  }
}

type Block = {
  type: string;
  text?: string;
  thinking?: string;
  signature?: string;
  id?: string;
  name?: string;
  input?: unknown;
};
type WholeMessage = { id?: string; content?: Block[]; stop_reason?: string | null; usage?: Partial<Usage> };
type StreamEvent =
  | ({ type: 'message' } & WholeMessage)
  | { type: 'message_start'; message: WholeMessage }
  | { type: 'content_block_start'; index: number; content_block: Block }
  | { type: 'content_block_delta'; index: number; delta: RawContentBlockDelta }
  | { type: 'message_delta'; delta: WholeMessage; usage?: Partial<Usage> }
  | { type: 'message_stop' }
  | { type: 'error'; error: unknown };

const STOPS: Record<string, StopReason> = {
  max_tokens: 'output-limit',
  model_context_window_exceeded: 'context-limit',
  refusal: 'refusal',
  pause_turn: 'paused',
  tool_use: 'for-calls',
};

class MessagesDecoder implements Decoder {
  characters = 0;
  ended = false;
  tokens: Tokens | undefined;
  readonly #onText: (text: string) => void;
  readonly #blocks = new Map<number, { block: Block; json: string }>();
  readonly #shortcut = new TextShortcut('text');
  #shortcutIndex = 0;
  #id: string | undefined;
  #stop: string | undefined;

  constructor(onText: (text: string) => void) {
    this.#onText = onText;
  }

  push(data: string): void {
    const text = this.#shortcut.match(data);
    if (text === undefined) this.#parse(data);
    else this.#extend(this.#shortcutIndex, { type: 'text_delta', text });
  }

  #parse(data: string): void {
    const event: StreamEvent = JSON.parse(data);
    switch (event.type) {
      case 'content_block_delta':
        this.#extend(event.index, event.delta);
        if (event.delta.type === 'text_delta' && this.#shortcut.learn(data, event.delta.text))
          this.#shortcutIndex = event.index;
        break;
      case 'content_block_start':
        this.#open(event.index, event.content_block);
        break;
      case 'message_start':
        this.#start(event.message);
        break;
      case 'message':
        this.#start(event);
        break;
      case 'message_delta':
        this.#stop = event.delta.stop_reason ?? this.#stop;
        this.#count(event.usage);
        break;
      case 'message_stop':
        this.ended = true;
        break;
      case 'error':
        throw errorFromEvent(event.error);
    }
  }

  finish(): { parts: Part[]; stop: StopReason } | undefined {
    if (!this.#stop) return undefined;
    if (this.#stop === 'schema_enforcement_failed') {
      throw new ModelError('provider', 'The reply broke its schema, and the server voided it', true);
    }
    const parts = [...this.#blocks.values()].map(({ block, json }) => partOf(block, json));
    return { parts, stop: STOPS[this.#stop] ?? 'finished' };
  }

  #start({ id, content = [], stop_reason, usage }: WholeMessage): void {
    // A proxy that fails over can begin a second message in the same stream. It replaces the first.
    if (id !== this.#id) this.#blocks.clear();
    this.#id = id;
    for (const [index, block] of content.entries()) this.#open(index, block);
    this.#stop = stop_reason ?? undefined;
    this.#count(usage);
  }

  #open(index: number, block: Block): void {
    this.#blocks.set(index, { block, json: '' });
    this.characters += JSON.stringify(block).length;
    if (block.text) this.#onText(block.text);
  }

  #extend(index: number, delta: RawContentBlockDelta): void {
    const entry = this.#blocks.get(index);
    if (!entry) return;
    const { block } = entry;
    if (delta.type === 'text_delta') {
      block.text = this.#append(block.text, delta.text);
      this.#onText(delta.text);
    } else if (delta.type === 'input_json_delta') entry.json = this.#append(entry.json, delta.partial_json);
    else if (delta.type === 'thinking_delta') block.thinking = this.#append(block.thinking, delta.thinking);
    else if (delta.type === 'signature_delta') block.signature = this.#append(block.signature, delta.signature);
  }

  #append(text: string | undefined, more: string): string {
    this.characters += more.length;
    return (text ?? '') + more;
  }

  /** Counts are cumulative, and an event leaves out those that have not changed. */
  #count(usage: Partial<Usage> | undefined): void {
    if (!usage) return;
    const before = this.tokens ?? NO_TOKENS;
    this.tokens = {
      inputTokens: usage.input_tokens ?? before.inputTokens,
      cacheReadTokens: usage.cache_read_input_tokens ?? before.cacheReadTokens,
      cacheWriteTokens: usage.cache_creation_input_tokens ?? before.cacheWriteTokens,
      outputTokens: usage.output_tokens ?? before.outputTokens,
    };
  }
}

function partOf(block: Block, json: string): Part {
  if (block.type === 'text') return { type: 'text', text: block.text ?? '' };
  if (block.type === 'tool_use')
    return toolCall(block.id ?? '', block.name ?? '', json || JSON.stringify(block.input ?? {}));
  return { type: 'reasoning', text: block.thinking ?? '', echo: json ? { ...block, input: JSON.parse(json) } : block };
}
