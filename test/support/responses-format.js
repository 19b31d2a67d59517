import assert from 'node:assert';
import { turnAfter } from './turns.js';

const seal = (thinking) => Buffer.from(thinking).toString('base64');
const textOf = (content) => (Array.isArray(content) ? content.map(({ text }) => text).join('') : content);
const isModels = ({ type, role }) => role === 'assistant' || type === 'reasoning' || type === 'function_call';
const ofType = (items, wanted) => items.filter(({ type }) => type === wanted);

function checkSchema(schema) {
  assert(schema.type !== 'array' || schema.items, 'array schema missing items');
  for (const inner of [Object.values(schema.properties ?? {}), schema.items ?? [], schema.anyOf ?? []].flat())
    checkSchema(inner);
}

function checkParameters({ model, tools, tool_choice, stream, store, reasoning, temperature, ...rest }) {
  assert(stream, 'this server only streams');
  assert(store === false, 'this server stores nothing');
  assert(tools || !tool_choice, 'tool_choice needs tools');
  assert(!(rest.max_output_tokens < 16), 'max_output_tokens is below 16');
  assert(!(rest.prompt_cache_key?.length > 64), 'prompt_cache_key is too long');
  for (const name of ['messages', 'max_tokens', 'reasoning_effort']) assert(!(name in rest), `unknown ${name}`);
  if (/^gpt-[56]/.test(model)) assert(temperature === undefined || reasoning?.effort === 'none', 'no temperature');
  if (/^gpt-4/.test(model)) assert(!reasoning && !rest.include, 'this model does not reason');
  for (const { type, name, parameters, strict } of tools ?? []) {
    assert(type === 'function' && /^[\w-]{1,64}$/.test(name), `${name} is not a valid tool`);
    assert(strict === false, 'a strict schema may have no optional parameter');
    checkSchema(parameters);
  }
}

/** An item's id ends in `_r` when reasoning led to it, and in `_p` when it had a phase. */
function checkItems(input) {
  const called = new Set();
  const unanswered = new Set();
  for (const [index, item] of input.entries()) {
    const { type, role, id = '', call_id, content } = item;
    if (type === 'reasoning') {
      assert.equal(item.encrypted_content, seal(textOf(item.summary)), 'the encrypted content could not be verified');
      assert(isModels(input[index + 1] ?? {}), 'reasoning was provided without its required following item');
    } else if (type === 'function_call') {
      assert(call_id.length <= 64 && !called.has(call_id), `the call id ${call_id} is too long, or taken`);
      JSON.parse(item.arguments);
      called.add(call_id);
      unanswered.add(call_id);
    } else if (type === 'function_call_output') {
      assert(unanswered.delete(call_id), `${call_id} answers no call`);
    } else {
      assert(role === 'assistant' || unanswered.size === 0, `calls without a result: ${[...unanswered]}`);
      const wanted = role === 'assistant' ? 'output_text' : 'input_text';
      assert(typeof content === 'string' || content.every((piece) => piece.type === wanted), `expected ${wanted}`);
      assert(!id.includes('_p') || item.phase, 'a message has lost its phase');
    }
    assert(!id.endsWith('_r') || input[index - 1].type === 'reasoning', `${id} was provided without its reasoning`);
  }
  assert(unanswered.size === 0, `calls without a result: ${[...unanswered]}`);
}

export const responsesFormat = {
  read(body) {
    const { input, tools = [], tool_choice } = body;
    checkParameters(body);
    checkItems(input);
    const replies = [];
    for (const [index, item] of input.entries()) {
      if (isModels(item) && !isModels(input[index - 1])) replies.push([]);
      if (item.type === 'function_call') replies.at(-1).push(item.call_id);
    }
    const sinceLastReply = input.slice(input.findLastIndex(isModels) + 1);
    const said = (items) => items.filter(({ role }) => role === 'user').map(({ content }) => textOf(content));
    return {
      history: input,
      system: textOf(input[0].content),
      task: said(input)[0],
      turn: turnAfter(replies),
      notes: said(sinceLastReply),
      results: ofType(sinceLastReply, 'function_call_output').map(({ output }) => output),
      tools: tools.map(({ name }) => name),
      toolsOff: tool_choice === 'none',
    };
  },

  // The real service gives no figures.
  overflow: () => ({
    type: 'invalid_request_error',
    code: 'context_length_exceeded',
    message: 'Your input exceeds the context window of this model.',
  }),

  write({ deltas, calls, thinking, stop, inputTokens, outputTokens }) {
    const event = (name, fields) =>
      `event: response.${name}\ndata: ${JSON.stringify({ type: `response.${name}`, ...fields })}\n\n`;
    // Each is what an item starts as, its kind of delta, those deltas, and what it has at its end.
    const items = calls.map(({ id, name, json }) => [
      { type: 'function_call', id: `fc_${id}`, call_id: id, name, arguments: '' },
      'function_call_arguments',
      json.match(/.{1,48}/gsu),
      { arguments: json, status: 'completed' },
    ]);
    if (deltas.length > 0) {
      const phase = calls.length > 0 ? 'commentary' : 'final_answer';
      const content = [{ type: 'output_text', text: deltas.join(''), annotations: [] }];
      const message = { type: 'message', id: 'msg_p', role: 'assistant', phase, content: [] };
      items.unshift([message, 'output_text', deltas, { content, status: 'completed' }]);
    }
    if (thinking) {
      const pieces = [thinking].flat();
      const text = pieces.join('');
      if (items[0]) items[0][0].id += '_r';
      items.unshift([
        { type: 'reasoning', id: 'rs_1', encrypted_content: 'partial', summary: [] },
        'reasoning_summary_text',
        pieces,
        { encrypted_content: seal(text), summary: [{ type: 'summary_text', text }] },
      ]);
    }
    const reason = { limit: 'max_output_tokens', refusal: 'content_filter' }[stop];
    const status = reason ? 'incomplete' : 'completed';
    const output = items.map(([start, , , end]) => ({ ...start, ...end }));
    const usage = { input_tokens: inputTokens, output_tokens: outputTokens };
    return [
      event('created', { response: { status: 'in_progress', output: [], usage: null } }),
      ...items.flatMap(([item, kind, pieces], output_index) => [
        event('output_item.added', { output_index, item }),
        ...pieces.map((delta) => event(`${kind}.delta`, { output_index, delta })),
        event('output_item.done', { output_index, item: output[output_index] }),
      ]),
      event(status, { response: { status, output, usage, incomplete_details: reason ? { reason } : null } }),
    ];
  },
};
