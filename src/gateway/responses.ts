// OpenAI Responses, with nothing stored on the server: each request holds the whole history.
import { hash } from 'node:crypto';
import { isJsonObject, type JsonObject, type Part, type UserMessage } from '../../machines/conversation.ts';
import type { Effort } from './model.ts';
import { ResponsesDecoder } from './responses-decoder.ts';
import { bearer, type CallOptions, flaggedText, type Wire } from './wire.ts';

const LEAST_OUTPUT_TOKENS = 16;

const REASONS = /^(?:gpt-[5-9]|o\d|codex)(?!.*-chat)/;
/** These take a mark at the end of what siblings share. Older ones reject it. */
const TAKES_BREAKPOINTS = /^gpt-(?:5\.[6-9]|[6-9])/;
/** The first match counts. Any other model is sent what was asked for, and says so itself if it objects. */
const REFUSED_EFFORTS: [RegExp, Effort[]][] = [
  [/^gpt-6(?:(?:\.\d+)?-astra|\.\d+-sol)/, ['none', 'minimal']],
  [/^gpt-(?:5\.[6-9]|6)/, ['minimal']],
  [/^gpt-5\.[45]/, ['minimal', 'max']],
];

export function createResponsesWire(model: string): Wire {
  const reasons = REASONS.test(model);
  const breakpoint = TAKES_BREAKPOINTS.test(model) ? { prompt_cache_breakpoint: { mode: 'explicit' } } : undefined;
  return {
    path: '/responses',
    historyField: 'input',
    // Without summaries, a stream is silent for as long as the model reasons.
    defaults: reasons ? { summary: 'auto' } : undefined,
    headers: bearer,
    encodePreamble: (_, { system, tools }) => ({
      fields: {
        model,
        stream: true,
        store: false,
        ...(reasons && { include: ['reasoning.encrypted_content'] }),
        prompt_cache_key: hash('sha1', JSON.stringify([system, tools])),
        ...(tools.length > 0 && {
          tools: tools.map(({ name, description, inputSchema }) => ({
            type: 'function',
            name,
            description,
            parameters: withItems(inputSchema),
            // Strict mode would make every optional parameter a required one.
            strict: false,
          })),
        }),
      },
      messages: [{ role: 'developer', content: [{ type: 'input_text', text: system, ...breakpoint }] }],
    }),
    encodeMessage: (message) =>
      message.role === 'user' ? userItems(message, breakpoint) : assistantItems(message.parts),
    encodeOptions,
    createDecoder: (turn, onText) => new ResponsesDecoder(turn, onText),
  };
}

function encodeOptions({ model, toolsOff, outputTokens, temperature, summary, ...wanted }: CallOptions): JsonObject {
  const effort = wanted.effort && takesEffort(model, wanted.effort) ? wanted.effort : undefined;
  return {
    ...((effort || summary) && { reasoning: { effort, summary } }),
    ...((effort === 'none' || !REASONS.test(model)) && { temperature }),
    ...(outputTokens !== undefined && { max_output_tokens: Math.max(outputTokens, LEAST_OUTPUT_TOKENS) }),
    ...(toolsOff && { tool_choice: 'none' }),
  };
}

function takesEffort(model: string, effort: Effort): boolean {
  return !/^gpt-[34]/.test(model) && !REFUSED_EFFORTS.find(([id]) => id.test(model))?.[1].includes(effort);
}

function userItems({ results, text, sharedCharacters }: UserMessage, breakpoint: JsonObject | undefined): JsonObject[] {
  const outputs = results.map((result) => ({
    type: 'function_call_output',
    call_id: result.callId,
    output: flaggedText(result),
  }));
  const content =
    breakpoint && sharedCharacters
      ? [
          { type: 'input_text', text: text.slice(0, sharedCharacters), ...breakpoint },
          { type: 'input_text', text: text.slice(sharedCharacters) },
        ]
      : text;
  return text ? [...outputs, { role: 'user', content }] : outputs;
}

function assistantItems(parts: Part[]): JsonObject[] {
  const items = parts.flatMap(itemsOfPart);
  // The server rejects reasoning that led to nothing, or that it would have to look up.
  const lastSaid = items.findLastIndex(({ type }) => type !== 'reasoning');
  const kept = items.slice(0, lastSaid + 1).filter((item) => item.type !== 'reasoning' || item.encrypted_content);
  // An item's id ties it to the reasoning before it.
  return kept.length > lastSaid
    ? kept
    : kept.map((item) => (item.type === 'reasoning' ? item : { ...item, id: undefined }));
}

function itemsOfPart(part: Part): JsonObject[] {
  switch (part.type) {
    case 'text': {
      const content = [{ type: 'output_text', text: part.text, annotations: [] }];
      return part.text || part.echo ? [{ type: 'message', role: 'assistant', ...part.echo, content }] : [];
    }
    case 'call': {
      const { id, name, input, echo } = part;
      return [{ type: 'function_call', ...echo, call_id: id, name, arguments: JSON.stringify(input) }];
    }
    case 'reasoning':
      return [part.echo];
  }
}

const HOLDS_DATA = ['const', 'default', 'enum', 'examples'];
const HOLDS_NAMED_SCHEMAS = ['properties', 'patternProperties', '$defs', 'definitions'];

/** One array without `items`, such as a tuple, makes the server reject the whole request. */
function withItems(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(withItems);
  if (!isJsonObject(schema)) return schema;
  const filled = mapValues(schema, (value, keyword) => {
    if (HOLDS_DATA.includes(keyword)) return value;
    return HOLDS_NAMED_SCHEMAS.includes(keyword) && isJsonObject(value)
      ? mapValues(value, withItems)
      : withItems(value);
  });
  return [schema.type].flat().includes('array') && !isJsonObject(schema.items) ? { ...filled, items: {} } : filled;
}

function mapValues(object: JsonObject, change: (value: unknown, key: string) => unknown): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
}
