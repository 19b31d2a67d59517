import { expect, test } from 'vitest';
import { overflowIn } from '../../src/gateway/model-error.ts';
import { callTools, MODELS, play } from '../support/scenario.ts';

const files = { a: 'first', b: 'second' };
const streamOf = (deltas) => (response) => {
  const events = [...deltas.map((delta) => ({ delta: { tool_calls: [delta] } })), { delta: {}, finish_reason: 'stop' }];
  response.end(events.map((choice) => `data: ${JSON.stringify({ choices: [choice] })}\r\n\r\n`).join(''));
};
const whole = (file, fields) => ({ ...fields, function: { name: 'Read', arguments: `{"file_path":"${file}"}` } });
const split = (file, head, tail) => [
  { ...head, function: { name: 'Read', arguments: '{"file_path":' } },
  { ...tail, function: { name: '', arguments: `"${file}"}` } },
];

test.each([
  ['one index and two ids', [whole('a', { index: 0, id: 'x' }), whole('b', { index: 0, id: 'y' })]],
  ['no index', [...split('a', { id: 'x' }), ...split('b', { id: 'y' })]],
  ['no id', [...split('a', { index: 0 }, { index: 0 }), ...split('b', { index: 1 }, { index: 1 })]],
  ['one index and no id', [whole('a', { index: 0, id: '' }), whole('b', { index: 0, id: '' })]],
  ['neither', [whole('a'), whole('b')]],
  ['the id on every chunk', [...split('a', { id: 'x' }, { id: 'x' }), ...split('b', { id: 'y' }, { id: 'y' })]],
  ['one id for both', [whole('a', { index: 0, id: 'x' }), whole('b', { index: 1, id: 'x' })]],
  [
    'arguments as an object',
    ['a', 'b'].map((id) => ({ id, function: { name: 'Read', arguments: { file_path: id } } })),
  ],
])('two calls with %s both run', async (_, deltas) => {
  const { server } = await play(({ turn }) => (turn === 0 ? streamOf(deltas) : 'done'), { files });
  expect(server.requests[1].results).toEqual(['1\tfirst\n', '1\tsecond\n']);
});

// Gemini's server parses the arguments itself.
test.each(MODELS.filter((model) => model !== 'google/m'))(
  'on %s, half a JSON object never gets into the history',
  async (model) => {
    const { result, results } = await callTools([[['Read', '{"file_path": "a']]], { model });
    expect(results[0][0]).toContain('They began: {"file_path": "a');
    expect(result.status).toBe('completed');
  },
);

const MARKUP = '<tool_call>\n{"name": "Read", "arguments": {"file_path": "a"}}\n</tool_call>';

test.each([
  ['a call in its reasoning', { thinking: MARKUP }],
  ['a call in its reasoning, and a remark', { thinking: MARKUP, text: 'I will read it.' }],
  ['a call in its text', `Let me look.\n${MARKUP}`],
  ['an XML call', '<function=Read>\n<parameter=file_path>a</parameter>\n</function>'],
  ['a bare JSON call', '```json\n{"name": "Read", "arguments": {}}\n```'],
  ['a typed JSON call', '{"type": "function", "name": "Read", "parameters": {}}'],
  ['a remark and a fenced call', 'I will read it.\n```json\n{"name": "Read", "arguments": {}}\n```'],
  ['only fenced markup', `\`\`\`\n${MARKUP}\n\`\`\``],
  ['only inline reasoning', '<think>Hmm.</think>'],
  [
    'a call that was announced and never came',
    (response) => response.end('data: {"choices":[{"delta":{"content":"Reading."},"finish_reason":"tool_calls"}]}\n'),
  ],
  ['nothing', ' '],
])('a reply with %s is asked for again', async (_, reply) => {
  const { result, server } = await play(({ raw }) => (raw.includes('Make a real tool call') ? 'The answer.' : reply));
  expect([result.status, result.text, server.requests.length]).toEqual(['completed', 'The answer.', 2]);
});

test.each(MODELS)('on %s, a model that never makes a real call fails', async (model) => {
  const { result, server } = await play(() => ({ thinking: MARKUP }), { model });
  expect([result.status, result.reason, server.requests.length]).toEqual(['failed', 'unusable-reply', 3]);
});

test('an answer that quotes call markup is an answer', async () => {
  const answer = `The parser misses \`<function=Read>\` and this:\n\`\`\`\n${MARKUP}\n\`\`\``;
  expect((await play(() => answer)).result).toMatchObject({ status: 'completed', text: answer });
});

const readThen =
  (reply) =>
  ({ turn }) =>
    turn === 0 ? { calls: [['Read', { file_path: 'big' }]] } : reply;

test('a server that silently drops history is found out', async () => {
  const { result, server } = await play(readThen({ text: 'Guesswork.', inputTokens: 4096 }), {
    files: { big: 'some more words '.repeat(3000) },
  });
  expect(result).toMatchObject({
    status: 'failed',
    reason: 'context',
    error: expect.stringContaining('only 4096 tokens'),
  });
  expect(server.requests).toHaveLength(2);
});

test('text that rightly comes to few tokens is not taken for dropped history', async () => {
  const { result } = await play(readThen({ text: 'Fine.', inputTokens: 2500 }), {
    files: { big: `${'='.repeat(99)}\n`.repeat(500) },
  });
  expect(result.status).toBe('completed');
});

test.each([
  ['deepseek/m', 'DEEPSEEK', ''],
  ['kimi/m', 'MOONSHOT', ' '],
  ['ollama/library/m:8b', 'OLLAMA', undefined],
])('%s gets its key, its reasoning back, and its own blank for none', async (model, prefix, blank) => {
  const turns = [
    { thinking: 'Hmm.', calls: [['Read', { file_path: 'a' }]] },
    { calls: [['Read', { file_path: 'b' }]] },
    'done',
  ];
  const { server, engine } = await play(({ turn }) => turns[turn]);
  const env = { [`${prefix}_BASE_URL`]: `${server.url}/v1/`, [`${prefix}_API_KEY`]: 'its-key' };
  await engine.close();
  await play(() => '', { model, env, files });
  const { body, headers } = server.requests.at(-1);
  expect([body.model, headers.authorization]).toEqual([model.replace(/^\w+\//, ''), 'Bearer its-key']);
  expect(body.messages.filter(({ role }) => role === 'assistant').map((message) => message.reasoning_content)).toEqual([
    'Hmm.',
    blank,
  ]);
});

test.each([
  'request (16414 tokens) exceeds the available context size (16384 tokens), try increasing it',
  'prompt is too long: 16414 tokens > 16384 maximum',
  "This model's maximum context length is 16384 tokens. However, you requested 16414 tokens",
  'The input token count (16414) exceeds the maximum number of tokens allowed (16384).',
])('the size and the window are read from "%s"', (message) => {
  expect(overflowIn(`HTTP 400: ${message}`)).toEqual({ tokens: 16_414, window: 16_384 });
});
