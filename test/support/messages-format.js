import assert from 'node:assert';
import { createHash } from 'node:crypto';
import { turnAfter } from './turns.js';

const sign = (thinking) => Buffer.from(thinking).toString('base64');
const BINDS_REASONING = /^claude-(opus|sonnet)-5-[56]/;
const ofType = (blocks, wanted) => blocks.filter(({ type }) => type === wanted);

/** The newest models sign their reasoning together with all that came before it, cache markers aside. */
function bindingOf({ model, system, tools, messages }, upTo = messages.length) {
  if (!BINDS_REASONING.test(model)) return '';
  const prefix = JSON.stringify([system, tools, messages.slice(0, upTo)], (key, value) =>
    key === 'cache_control' ? undefined : value,
  );
  return `.${createHash('sha1').update(prefix).digest('hex')}`;
}

/** Returns how many blocks were dropped, which only the beta's escape allows. */
function checkReasoning(body, headers) {
  const mayDrop = body.thinking?.block_binding?.prefix_mismatch_behavior === 'drop_block';
  assert(!mayDrop || headers['anthropic-beta'] === 'thinking-binding-controls-2026-08-01', 'block_binding is a beta');
  let dropped = 0;
  for (const [index, { content }] of body.messages.entries()) {
    for (const { thinking, signature } of ofType(content, 'thinking')) {
      assert.equal(signature.split('.')[0], sign(thinking));
      if (signature !== sign(thinking) + bindingOf(body, index)) dropped++;
    }
  }
  assert(mayDrop || dropped === 0, 'a thinking block is bound to a different conversation');
  return dropped;
}

export const messagesFormat = {
  read(body, headers) {
    const { messages, system, tools, tool_choice, max_tokens, stream } = body;
    assert(stream, 'this server only streams');
    assert(Number.isInteger(max_tokens) && max_tokens > 0, 'max_tokens is required');
    assert(tools || !tool_choice, 'tool_choice needs tools');
    let unanswered = [];
    for (const { content } of messages) {
      assert(content.length > 0, 'a message is empty');
      const answers = content.slice(0, ofType(content, 'tool_result').length).map((block) => block.tool_use_id);
      assert.deepEqual(answers, unanswered, 'results must open the next message, one for each call');
      for (const { text } of ofType(content, 'text')) assert(text.trim(), 'a text block is blank');
      unanswered = ofType(content, 'tool_use').map(({ id }) => id);
    }
    assert(unanswered.length === 0, `calls without a result: ${unanswered}`);
    const lastReply = messages.findLastIndex(({ role }) => role === 'assistant');
    const replies = messages.filter(({ role }) => role === 'assistant');
    const sinceLastReply = messages.slice(lastReply + 1).flatMap(({ content }) => content);
    return {
      history: messages,
      system: system[0].text,
      task: messages[0].content[0].text,
      turn: turnAfter(replies.map(({ content }) => ofType(content, 'tool_use').map(({ id }) => id))),
      notes: ofType(sinceLastReply, 'text').map(({ text }) => text),
      droppedReasoning: checkReasoning(body, headers),
      // As Chat Completions has them, so that one test can serve every format.
      results: ofType(sinceLastReply, 'tool_result').map(
        ({ content, is_error }) => (is_error ? 'Error: ' : '') + content,
      ),
      tools: (tools ?? []).map(({ name }) => name),
      toolsOff: tool_choice?.type === 'none',
    };
  },

  overflow: (tokens, window) => ({
    type: 'invalid_request_error',
    message: `prompt is too long: ${tokens} tokens > ${window} maximum`,
  }),

  write({ deltas, calls, thinking, stop, inputTokens, outputTokens }, body = { messages: [] }) {
    const event = (type, fields) => `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;
    const blocks = calls.map(({ id, name, json }) => [
      { type: 'tool_use', id, name, input: {} },
      json.match(/.{1,48}/gsu).map((partial_json) => ({ type: 'input_json_delta', partial_json })),
    ]);
    if (deltas.length > 0)
      blocks.unshift([{ type: 'text', text: '' }, deltas.map((text) => ({ type: 'text_delta', text }))]);
    if (thinking) {
      const signed = [
        { type: 'thinking_delta', thinking },
        { type: 'signature_delta', signature: sign(thinking) + bindingOf(body) },
      ];
      blocks.unshift([{ type: 'thinking', thinking: '' }, signed]);
    }
    const stop_reason =
      { limit: 'max_tokens', refusal: 'refusal' }[stop] ?? (calls.length > 0 ? 'tool_use' : 'end_turn');
    return [
      event('message_start', {
        message: { id: 'msg_1', content: [], usage: { input_tokens: inputTokens, output_tokens: 1 } },
      }),
      ...blocks.flatMap(([content_block, pieces], index) => [
        event('content_block_start', { index, content_block }),
        ...pieces.map((delta) => event('content_block_delta', { index, delta })),
        event('content_block_stop', { index }),
      ]),
      event('message_delta', { delta: { stop_reason }, usage: { output_tokens: outputTokens } }),
      event('message_stop'),
    ];
  },
};
