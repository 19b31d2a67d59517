import { expect, test } from 'vitest';
import { portable } from '../../machines/conversation.ts';
import { encodeOpening, RequestBody } from '../../src/gateway/request-body.ts';
import { chatFormat } from '../support/chat-format.js';
import { geminiFormat } from '../support/gemini-format.js';
import { messagesFormat } from '../support/messages-format.js';
import { responsesFormat } from '../support/responses-format.js';
import { decode, WIRES } from './decode.ts';

const FORMATS = { anthropic: messagesFormat, chat: chatFormat, responses: responsesFormat, gemini: geminiFormat };
const NAMES = Object.keys(FORMATS);

test.each(NAMES.flatMap((from) => NAMES.filter((to) => to !== from).map((to) => [from, to])))(
  'a history from %s is valid in %s, though its call ids are long and come again in each turn',
  async (from, to) => {
    const calls = ['A', 'B'].map((name) => ({ id: `functions.${'x'.repeat(80)}:${name}`, name, json: '{}' }));
    const replyOf = async (fields) => {
      const events = FORMATS[from].write({ deltas: ['Said.'], thinking: 'SECRET', outputTokens: 1, ...fields });
      return { role: 'assistant', parts: (await decode(WIRES[from], events.join(''))).parts };
    };
    const user = (text, results = []) => ({ role: 'user', text, results });
    const results = calls.map(({ id, name }) => ({ callId: id, text: name, isError: name === 'B' }));
    const exchange = [await replyOf({ calls }), user('note', results)];
    const body = new RequestBody(WIRES[to], encodeOpening(WIRES[to], 'm', { system: 's', tools: [] }));
    const history = [user('task'), await replyOf({ calls: [] }), user('more'), ...exchange, ...exchange];
    for (const message of portable(history)) body.append([message]);

    const raw = body.close({ model: 'm' }).toString();
    expect(FORMATS[to].read(JSON.parse(raw), {}, `/v1${WIRES[to].path}`)).toMatchObject({
      task: 'task',
      results: ['A', 'Error: B'],
      notes: ['note'],
    });
    expect(raw).not.toMatch(/SECRET|phase|c2lnbmVk/);
  },
);
