import assert from 'node:assert';
import { turnAfter } from './turns.js';

const textOf = (content) => (Array.isArray(content) ? content.map(({ text }) => text ?? '').join('') : (content ?? ''));

export const chatFormat = {
  read({ messages, tools, tool_choice, stream }) {
    assert(stream, 'this server only streams');
    assert(tools?.length !== 0, 'tools may not be empty');
    assert(tools || !tool_choice, 'tool_choice needs tools');
    let unanswered = [];
    for (const { role, content, tool_calls = [], tool_call_id } of messages) {
      if (role === 'tool') {
        assert(unanswered.includes(tool_call_id), `${tool_call_id} answers no call`);
        unanswered = unanswered.filter((id) => id !== tool_call_id);
        continue;
      }
      assert(unanswered.length === 0, `calls without a result: ${unanswered}`);
      assert(content || tool_calls.length > 0, 'a message is empty');
      for (const call of tool_calls) JSON.parse(call.function.arguments);
      unanswered = tool_calls.map(({ id }) => id);
    }
    assert(unanswered.length === 0, `calls without a result: ${unanswered}`);
    const lastReply = messages.findLastIndex(({ role }) => role === 'assistant');
    const replies = messages.filter(({ role }) => role === 'assistant');
    const texts = (list, wanted) => list.filter(({ role }) => role === wanted).map(({ content }) => textOf(content));
    return {
      history: messages,
      system: textOf(messages[0].content),
      task: texts(messages, 'user')[0],
      turn: turnAfter(replies.map(({ tool_calls = [] }) => tool_calls.map(({ id }) => id))),
      notes: texts(messages.slice(lastReply + 1), 'user'),
      results: texts(messages.slice(lastReply + 1), 'tool'),
      tools: (tools ?? []).map((tool) => tool.function.name),
      toolsOff: tool_choice === 'none',
    };
  },

  overflow: (tokens, window) => ({
    code: 'context_length_exceeded',
    message: `This model's maximum context length is ${window} tokens. However, your messages resulted in ${tokens} tokens.`,
  }),

  write({ deltas, calls, thinking, stop, inputTokens, outputTokens }) {
    const head = 'data: {"id":"chatcmpl-0123456789","object":"chat.completion.chunk","created":1,"model":"m",';
    const chunk = (delta, finish = null) =>
      `${head}"choices":[{"index":0,"delta":${JSON.stringify(delta)},"finish_reason":${JSON.stringify(finish)}}]}\n\n`;
    const usage = {
      prompt_tokens: inputTokens,
      completion_tokens: outputTokens,
      total_tokens: inputTokens + outputTokens,
    };
    const finish = { limit: 'length', refusal: 'content_filter' }[stop] ?? (calls.length > 0 ? 'tool_calls' : 'stop');
    return [
      chunk({ role: 'assistant', content: '' }),
      ...(thinking ? [chunk({ reasoning_content: thinking })] : []),
      ...deltas.map((content) => chunk({ content })),
      ...calls.flatMap(({ id, name, json }, index) => [
        chunk({ tool_calls: [{ index, id, type: 'function', function: { name, arguments: '' } }] }),
        ...json.match(/.{1,48}/gsu).map((piece) => chunk({ tool_calls: [{ index, function: { arguments: piece } }] })),
      ]),
      chunk({}, finish),
      `${head}"choices":[],"usage":${JSON.stringify(usage)}}\n\n`,
      'data: [DONE]\n\n',
    ];
  },
};
