// OpenAI Chat Completions, as the many servers that speak it really do.
import { type AssistantMessage, callsOf, type JsonObject, type Message, textOf } from '../../machines/conversation.ts';
import { ChatDecoder } from './chat-decoder.ts';
import { bearer, flaggedText, type Wire } from './wire.ts';

/** The output limit under a token budget. Without a budget none is sent, and the server's own applies. */
export const CHAT_REPLY_TOKENS = 8192;

/** These reject `max_tokens`, which is the only name that most other servers know. */
const OPENAI_REASONING_MODEL = /^(?:gpt-[5-9]|o\d)/;

/** `blankReasoning` is for servers that want `reasoning_content` on every assistant message. */
export function createChatWire(blankReasoning?: string): Wire {
  return {
    path: '/chat/completions',
    historyField: 'messages',
    headers: bearer,
    encodePreamble: (model, { system, tools }) => ({
      fields: {
        model,
        stream: true,
        stream_options: { include_usage: true },
        ...(tools.length > 0 && {
          tools: tools.map(({ name, description, inputSchema }) => ({
            type: 'function',
            function: { name, description, parameters: inputSchema },
          })),
        }),
      },
      messages: [{ role: 'system', content: system }],
    }),
    encodeMessage: (message) => encodeMessage(message, blankReasoning),
    encodeOptions: ({ model, toolsOff, outputTokens, effort, temperature }) => ({
      reasoning_effort: effort,
      temperature,
      [OPENAI_REASONING_MODEL.test(model) ? 'max_completion_tokens' : 'max_tokens']: outputTokens,
      ...(toolsOff && { tool_choice: 'none' }),
    }),
    createDecoder: (turn, onText) => new ChatDecoder(turn, onText),
  };
}

function encodeMessage(message: Message, blankReasoning: string | undefined): JsonObject[] {
  if (message.role === 'assistant') return [{ reasoning_content: blankReasoning, ...encodeAssistant(message) }];
  const results = message.results.map((result) => ({
    role: 'tool',
    tool_call_id: result.callId,
    content: flaggedText(result),
  }));
  return message.text ? [...results, { role: 'user', content: message.text }] : results;
}

function encodeAssistant({ parts }: AssistantMessage): JsonObject {
  const calls = callsOf(parts).map(({ id, name, input, echo }) => ({
    id,
    type: 'function',
    function: { name, arguments: JSON.stringify(input) },
    ...echo,
  }));
  return {
    role: 'assistant',
    content: textOf(parts) || null,
    ...(calls.length > 0 && { tool_calls: calls }),
    ...parts.find((part) => part.type === 'reasoning')?.echo,
  };
}
