import assert from 'node:assert';
import { turnAfter } from './turns.js';

const FIELDS = ['systemInstruction', 'tools', 'contents', 'generationConfig', 'toolConfig'];
const sign = ({ id, name }) => Buffer.from(`${name} ${id}`).toString('base64');
const all = (parts, field) => parts.flatMap((part) => part[field] ?? []);

function checkTurns(contents, model) {
  let unanswered = [];
  for (const [index, { role, parts }] of contents.entries()) {
    assert(['user', 'model'].includes(role) && parts.length > 0, 'a turn is empty, or has no valid role');
    for (const part of parts) assert(part.text !== '' || part.thoughtSignature, 'a text part is empty');
    const responses = all(parts, 'functionResponse');
    assert.deepEqual(responses.map(sign), unanswered, 'the next turn must hold one response for each call');
    assert([0, parts.length].includes(responses.length), 'a turn of responses holds something else');
    for (const { response } of responses) assert(response.constructor === Object, 'a response is not an object');
    const calls = parts.filter(({ functionCall }) => functionCall);
    unanswered = all(parts, 'functionCall').map(sign);
    if (calls.length === 0) continue;
    assert(contents[index - 1]?.role === 'user', 'a function call turn must come after a user turn');
    const valid = [unanswered[0], 'skip_thought_signature_validator'];
    assert(/^gemini-2/.test(model) || valid.includes(calls[0].thoughtSignature), 'a call lacks its thought signature');
  }
  assert(contents.at(-1).role === 'user', 'requests ending with a model turn are not supported');
}

export const geminiFormat = {
  read(body, _headers, url) {
    const { contents, systemInstruction, tools, toolConfig, generationConfig } = body;
    const [, model] = /\/models\/([^/]+):streamGenerateContent\?alt=sse(?:&|$)/.exec(url) ?? [];
    assert(model, 'this server only streams');
    for (const field of Object.keys(body)) assert(FIELDS.includes(field), `Unknown name "${field}"`);
    assert(tools || !toolConfig, 'toolConfig needs tools');
    assert(!/^gemini-2/.test(model) || !generationConfig.thinkingConfig?.thinkingLevel, 'no thinking level');
    const declarations = all(tools ?? [], 'functionDeclarations');
    for (const { name, parametersJsonSchema } of declarations) {
      assert(/^[a-zA-Z_][\w.:-]{0,127}$/.test(name), `${name} is not a valid name`);
      assert.equal(parametersJsonSchema?.type, 'object');
    }
    checkTurns(contents, model);
    const replies = contents.filter(({ role }) => role === 'model');
    const sinceLastReply = all(contents.slice(contents.findLastIndex(({ role }) => role === 'model') + 1), 'parts');
    return {
      model,
      history: contents,
      system: systemInstruction.parts[0].text,
      task: contents[0].parts[0].text,
      turn: turnAfter(replies.map(({ parts }) => all(parts, 'functionCall').map(({ id }) => id))),
      notes: all(sinceLastReply, 'text'),
      results: all(sinceLastReply, 'functionResponse').map(
        ({ response }) => response.output ?? `Error: ${response.error}`,
      ),
      tools: declarations.map(({ name }) => name),
      toolsOff: toolConfig?.functionCallingConfig.mode === 'NONE',
    };
  },

  overflow: (tokens, window) => ({
    code: 400,
    status: 'INVALID_ARGUMENT',
    message: `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${window}).`,
  }),

  write({ deltas, calls, thinking = [], stop, inputTokens, outputTokens }) {
    const chunk = (part, finishReason, counts) => {
      const candidates = [{ content: { role: 'model', parts: [part] }, finishReason }];
      return `data: ${JSON.stringify({ candidates, usageMetadata: { promptTokenCount: inputTokens, ...counts } })}\r\n\r\n`;
    };
    const thoughts = [thinking].flat();
    const thoughtsTokenCount = Math.min(thoughts.length, outputTokens);
    return [
      ...thoughts.map((text) => chunk({ text, thought: true })),
      ...deltas.map((text) => chunk({ text })),
      ...calls.map(({ id, name, json }, index) =>
        chunk({
          functionCall: { id, name, args: JSON.parse(json) },
          ...(index === 0 && { thoughtSignature: sign({ id, name }) }),
        }),
      ),
      chunk(
        { text: '', ...(calls.length === 0 && { thoughtSignature: 'c2lnbmVk' }) },
        { limit: 'MAX_TOKENS', refusal: 'SAFETY' }[stop] ?? 'STOP',
        { candidatesTokenCount: outputTokens - thoughtsTokenCount, thoughtsTokenCount },
      ),
    ];
  },
};
