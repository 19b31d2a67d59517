// A model provider on loopback for tests and benchmarks. It speaks every wire format, rejects what the real services
// reject, and asks a function for each reply.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { chatFormat } from './chat-format.js';
import { geminiFormat } from './gemini-format.js';
import { messagesFormat } from './messages-format.js';
import { responsesFormat } from './responses-format.js';

/**
 * `respond(request)` gets `{ task, turn, results, notes, isSummary, tools, toolsOff, system, model, attempt, body,
 * history, headers }`. `results` and `notes` are what came since the last reply. It gives:
 * - a string, or `{ text, calls: [[name, input]], thinking, stop, inputTokens, delayMs, gapMs, headers }`: a reply. `text` may be
 *   a list of deltas. With `fault` set to `cut`, `truncate` or `stall`, only half of it is sent.
 * - `{ status, error, headers }`: an HTTP error.
 * - a function: it gets the raw response.
 *
 * A request of more than `window` tokens is refused as too large, in its format's own words.
 */
export async function startModelServer(respond, { keepRequests = true, window = Infinity } = {}) {
  const attempts = new Map();
  const ledger = { requests: [], violations: [], overflows: 0, open: 0, peakOpen: 0, inputTokens: 0, outputTokens: 0 };

  async function answer(incoming, response, raw) {
    const format = formatAt(incoming.url);
    let request;
    try {
      const body = JSON.parse(raw);
      request = {
        model: body.model,
        ...format.read(body, incoming.headers, incoming.url),
        body,
        raw,
        headers: incoming.headers,
        at: Date.now(),
      };
    } catch (error) {
      ledger.violations.push(error.message);
      return sendError(response, { status: 400, error: { message: error.message } });
    }
    if (tokensOf(raw) > window) {
      ledger.overflows++;
      return sendError(response, { status: 400, error: format.overflow(tokensOf(raw), window) });
    }
    request.isSummary = request.notes.at(-1)?.startsWith('Your context is nearly full') ?? false;
    if (keepRequests) {
      request.attempt = (attempts.get(raw) ?? 0) + 1;
      attempts.set(raw, request.attempt);
      ledger.requests.push(request);
    }
    ledger.peakOpen = Math.max(ledger.peakOpen, ++ledger.open);
    response.once('close', () => ledger.open--);

    const given = await respond(request);
    if (typeof given === 'function') return given(response);
    if (given.status) return sendError(response, given);
    const reply = complete(given, request);
    ledger.inputTokens += reply.inputTokens;
    ledger.outputTokens += reply.outputTokens;
    if (reply.delayMs) await sleep(reply.delayMs);
    return stream(response, format.write(reply, request.body), reply);
  }

  const server = createServer({ keepAliveTimeout: 60_000 }, (incoming, response) => {
    const chunks = [];
    incoming.on('data', (chunk) => chunks.push(chunk));
    incoming.on('end', () => answer(incoming, response, Buffer.concat(chunks).toString()));
  });
  await once(server.listen({ host: '127.0.0.1', port: 0, backlog: 4096 }), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  return Object.assign(ledger, {
    url,
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: 'sk-test-0123456789',
      OPENAI_BASE_URL: `${url}/v1`,
      OPENAI_API_KEY: 'sk-test-9876543210',
      GEMINI_BASE_URL: `${url}/v1beta`,
      GEMINI_API_KEY: 'AIza-test-0123456789',
    },
    close() {
      server.close();
      server.closeAllConnections();
    },
  });
}

function formatAt(url) {
  if (url.includes('/models/')) return geminiFormat;
  if (url.endsWith('/responses')) return responsesFormat;
  return url.endsWith('/messages') ? messagesFormat : chatFormat;
}

const tokensOf = (raw) => Math.ceil(raw.length / 4);

function complete(given, { turn, raw }) {
  const { text = [], calls = [], ...rest } = typeof given === 'string' ? { text: given } : given;
  const deltas = [text].flat();
  return {
    deltas,
    calls: calls.map(([name, input], index) => ({
      id: `call_${turn}_${index}`,
      name,
      json: typeof input === 'string' ? input : JSON.stringify(input),
    })),
    inputTokens: tokensOf(raw),
    outputTokens: deltas.length + calls.length,
    ...rest,
  };
}

function sendError(response, { status, error = { message: `Scripted ${status}` }, headers }) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify({ error }));
}

async function stream(response, events, { fault, gapMs, headers }) {
  response.writeHead(200, { 'content-type': 'text/event-stream', ...headers });
  const sent = fault ? events.slice(0, events.length >> 1) : events;
  if (fault === 'cut') return response.write(sent.join(''), () => response.destroy());
  if (fault === 'stall') return response.write(sent.join(''));
  if (!gapMs) return response.end(sent.join(''));
  for (const event of sent) {
    if (response.destroyed) return;
    response.write(event);
    await sleep(gapMs);
  }
  response.end();
}
