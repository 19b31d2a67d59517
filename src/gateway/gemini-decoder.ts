import { callsOf, type JsonObject, type Part, type StopReason, type ToolCall } from '../../machines/conversation.ts';
import type { Tokens } from '../../machines/usage.ts';
import { addArgument, type PartialArgument } from './gemini-arguments.ts';
import { errorFromEvent, ModelError } from './model-error.ts';
import { type Decoder, splitPrompt, toolCall, withUniqueIds } from './wire.ts';

interface Chunk {
  candidates?: { content?: { parts?: Piece[] }; finishReason?: string }[];
  promptFeedback?: { blockReason?: string };
  usageMetadata?: {
    promptTokenCount?: number;
    cachedContentTokenCount?: number;
    candidatesTokenCount?: number;
    thoughtsTokenCount?: number;
  };
  error?: unknown;
}

type Piece = { text?: string; thought?: boolean; thoughtSignature?: string; functionCall?: CallPiece };
type CallPiece = {
  id?: string;
  name?: string;
  args?: unknown;
  partialArgs?: PartialArgument[];
  willContinue?: boolean;
};

/** Any other reason, such as OTHER, is the server's own failure. */
const STOPS: [RegExp, StopReason][] = [
  [/^STOP$/, 'finished'],
  [/^MAX_TOKENS$/, 'output-limit'],
  [/SAFETY|RECITATION|PROHIBITED|BLOCKLIST|SPII|LANGUAGE|MODEL_ARMOR/, 'refusal'],
  [/MALFORMED_FUNCTION_CALL|UNEXPECTED_TOOL_CALL/, 'for-calls'],
  [/CONTINUATION|TOO_MANY_TOOL_CALLS/, 'paused'],
];

export class GeminiDecoder implements Decoder {
  characters = 0;
  /** The format has no end marker, and usage can follow the finish reason. */
  readonly ended = false;
  tokens: Tokens | undefined;
  readonly #turn: number;
  readonly #onText: (text: string) => void;
  readonly #pieces: (Piece | ToolCall)[] = [];
  /** A call whose arguments are still coming. */
  #openCall: ToolCall | undefined;
  #finishReason: string | undefined;

  constructor(turn: number, onText: (text: string) => void) {
    this.#turn = turn;
    this.#onText = onText;
  }

  push(data: string): void {
    if (data === '[DONE]') return;
    // A whole response can be the list of its chunks.
    const chunks: Chunk[] = [JSON.parse(data)].flat();
    for (const { candidates, promptFeedback, usageMetadata: usage, error } of chunks) {
      if (usage?.promptTokenCount !== undefined) {
        const outputTokens = (usage.candidatesTokenCount ?? 0) + (usage.thoughtsTokenCount ?? 0);
        this.tokens = { ...splitPrompt(usage.promptTokenCount, usage.cachedContentTokenCount), outputTokens };
      }
      if (error) throw errorFromEvent(error);
      for (const piece of candidates?.[0]?.content?.parts ?? []) this.#take(piece);
      this.#finishReason = promptFeedback?.blockReason
        ? 'SAFETY'
        : (candidates?.[0]?.finishReason ?? this.#finishReason);
    }
  }

  finish(): { parts: Part[]; stop: StopReason } | undefined {
    const reason = this.#finishReason;
    if (!reason) return undefined;
    const stop = STOPS.find(([pattern]) => pattern.test(reason))?.[1];
    if (!stop)
      throw new ModelError(
        'provider',
        `The server broke off the reply: ${reason}`,
        reason !== 'MISSING_THOUGHT_SIGNATURE',
      );
    const parts = this.#pieces.map((piece) => (piece === this.#openCall ? cutOff(this.#openCall) : partOf(piece)));
    return {
      parts: withUniqueIds(parts, this.#turn),
      stop: stop === 'finished' && callsOf(parts).length > 0 ? 'for-calls' : stop,
    };
  }

  #take(piece: Piece): void {
    const { text, thought, thoughtSignature, functionCall } = piece;
    this.characters += text?.length ?? JSON.stringify(functionCall ?? piece).length;
    if (text && !thought) this.#onText(text);
    const last = this.#pieces.at(-1);
    if (functionCall) this.#takeCall(functionCall, thoughtSignature);
    // A signature belongs to the very part that it came on, so a signed part is never joined to another.
    else if (isUnsignedText(piece) && isUnsignedText(last) && !last.thought === !thought) last.text += piece.text;
    else if (text || Object.keys(piece).some((field) => field !== 'text' && field !== 'thought'))
      this.#pieces.push(piece);
  }

  #takeCall({ id = '', name, args, partialArgs = [], willContinue }: CallPiece, thoughtSignature?: string): void {
    const call = name ? toolCall(id, name, JSON.stringify(args ?? {})) : this.#openCall;
    if (!call) return;
    if (name) this.#pieces.push(call);
    if (thoughtSignature) call.echo = { thoughtSignature };
    for (const argument of partialArgs) addArgument(call.input, argument);
    this.#openCall = willContinue ? call : undefined;
  }
}

function isUnsignedText(piece: Piece | ToolCall | undefined): piece is Piece & { text: string } {
  return piece !== undefined && 'text' in piece && !piece.thoughtSignature;
}

function partOf(piece: Piece | ToolCall): Part {
  if ('input' in piece) return piece;
  const { text, thought, thoughtSignature } = piece;
  if (thought || text === undefined) return { type: 'reasoning', text: text ?? '', echo: piece as JsonObject };
  return { type: 'text', text, ...(thoughtSignature && { echo: { thoughtSignature } }) };
}

/** Half of a call's arguments must not pass for all of them. */
function cutOff(call: ToolCall): ToolCall {
  return { ...call, ...toolCall(call.id, call.name, JSON.stringify(call.input).slice(0, -1)) };
}
