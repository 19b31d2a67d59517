// Gemini's own API, generateContent.
import { callsOf, type JsonObject, type Message, type Part, type UserMessage } from '../../machines/conversation.ts';
import { GeminiDecoder } from './gemini-decoder.ts';
import type { Effort } from './model.ts';
import type { Wire } from './wire.ts';

const DOES_NOT_THINK = /^(?:gemini-(?:1|2\.0)|gemma)/;
const CHECKS_NO_SIGNATURES = /^(?:gemini-[12]\.|gemma)/;
/** Stands in for the signature of a call that another model made. */
const UNSIGNED = { thoughtSignature: 'skip_thought_signature_validator' };
/** Gemini 2.5 takes tokens in place of a level. Every model of it allows this range, but Pro cannot stop thinking. */
const THINKING_BUDGETS: Partial<Record<Effort, number>> = {
  none: 0,
  minimal: 512,
  low: 1024,
  medium: 8192,
  high: 24_576,
};

export function createGeminiWire(id: string): Wire {
  // Google's own lists put this before each id.
  const model = id.replace(/^models\//, '');
  return {
    path: `/models/${encodeURIComponent(model)}:streamGenerateContent?alt=sse`,
    historyField: 'contents',
    headers: (key): Record<string, string> => (key ? { 'x-goog-api-key': key } : {}),
    encodePreamble: (_, { system, tools }) => {
      const functionDeclarations = tools.map(({ name, description, inputSchema }) => ({
        name,
        description,
        // `parameters` would take only a subset of JSON Schema.
        parametersJsonSchema: inputSchema,
      }));
      return {
        fields: {
          systemInstruction: { parts: [{ text: system }] },
          ...(tools.length > 0 && { tools: [{ functionDeclarations }] }),
        },
        messages: [],
      };
    },
    encodeMessage: (message, previous) =>
      message.role === 'user' ? userTurns(message, previous) : [modelTurn(message.parts, model)],
    encodeOptions: ({ toolsOff, outputTokens, effort, temperature }) => ({
      generationConfig: {
        temperature,
        maxOutputTokens: outputTokens,
        // Without its thoughts, a stream is silent for as long as the model reasons.
        ...(!DOES_NOT_THINK.test(model) && {
          thinkingConfig: { includeThoughts: true, ...(effort && thinkingFor(model, effort)) },
        }),
      },
      ...(toolsOff && { toolConfig: { functionCallingConfig: { mode: 'NONE' } } }),
    }),
    createDecoder: (turn, onText) => new GeminiDecoder(turn, onText),
  };
}

function thinkingFor(model: string, effort: Effort): JsonObject {
  if (model.startsWith('gemini-2.5'))
    return effort === 'none' && model.includes('pro') ? {} : { thinkingBudget: THINKING_BUDGETS[effort] };
  const levels = ['low', 'medium', 'high', ...(/^gemini-4-(?:hydrogen|neon)/.test(model) ? ['xhigh'] : [])];
  return levels.includes(effort) ? { thinkingLevel: effort } : {};
}

/** Newer models reject a turn that holds anything beside its results, so the text gets its own. */
function userTurns({ results, text }: UserMessage, previous: Message | undefined): JsonObject[] {
  const names = new Map(
    callsOf(previous?.role === 'assistant' ? previous.parts : []).map(({ id, name }) => [id, name]),
  );
  const responses = results.map(({ callId, text, isError }) => ({
    functionResponse: { id: callId, name: names.get(callId), response: isError ? { error: text } : { output: text } },
  }));
  return [responses, text ? [{ text }] : []]
    .filter(({ length }) => length > 0)
    .map((parts) => ({ role: 'user', parts }));
}

function modelTurn(parts: Part[], model: string): JsonObject {
  // Of parallel calls, only the first is signed.
  const mustBeSigned = CHECKS_NO_SIGNATURES.test(model) ? undefined : callsOf(parts)[0];
  return { role: 'model', parts: parts.flatMap((part) => encodePart(part, part === mustBeSigned)) };
}

function encodePart(part: Part, mustBeSigned: boolean): JsonObject[] {
  switch (part.type) {
    case 'text':
      return part.text || part.echo ? [{ text: part.text, ...part.echo }] : [];
    case 'call': {
      const { id, name, input, echo } = part;
      return [{ functionCall: { id, name, args: input }, ...(mustBeSigned && UNSIGNED), ...echo }];
    }
    case 'reasoning':
      return [part.echo];
  }
}
