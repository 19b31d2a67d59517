// The modelled provider behind Chat Completions on loopback, so that a live trial goes through the real gateway.
import { once } from 'node:events';
import { createServer, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Clock } from '../../machines/calls/clock.ts';
import type { Allowance } from '../../machines/calls/rate-control.ts';
import type { JsonObject } from '../../machines/conversation.ts';
import { estimateTokens, NO_TOKENS, promptTokens, type Tokens } from '../../machines/usage.ts';
import { Itinerary } from './itinerary.ts';
import { type Client, clientOf, ModelledProvider } from './provider.ts';
import type { AgentScript, Scenario, Turn } from './scenario.ts';

interface Body {
  messages: { role: string; content: string | null }[];
  max_tokens?: number;
  tool_choice?: string;
}

interface Role {
  client: Client;
  itinerary: Itinerary;
}

const REFUSED = /^Error: No subagent was started/;

export class ScriptedServer {
  readonly provider: ModelledProvider;
  readonly #clock: Clock;
  readonly #nameOf: (type: string) => string;
  readonly #roles: Role[] = [];
  readonly #server: Server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
    text(request)
      .then((raw) => this.#answer(raw, response))
      .catch(() => response.destroy());
  });

  constructor({ provider }: Scenario, clock: Clock, nameOf: (type: string) => string) {
    this.provider = new ModelledProvider(provider);
    this.#clock = clock;
    this.#nameOf = nameOf;
  }

  /** Resolves to its base URL. */
  async listen(): Promise<string> {
    await once(this.#server.listen({ host: '127.0.0.1', port: 0, backlog: 4096 }), 'listening');
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  close(): void {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  /** The task that makes an agent play this script. */
  taskFor(script: AgentScript): string {
    return String(this.#roles.push({ client: clientOf(script), itinerary: new Itinerary(script) }) - 1);
  }

  async #answer(raw: string, response: ServerResponse): Promise<void> {
    const body: Body = JSON.parse(raw);
    const role = this.#roleOf(body);
    const { turn } = role.itinerary;
    const startedAt = this.#clock.now();
    const reply = turn?.call && this.provider.request(role.client, turn.call, body.max_tokens, startedAt);
    if (reply?.type === 'refused') return void response.writeHead(429, { 'retry-after-ms': reply.retryAfterMs }).end();
    if (reply?.type === 'fault')
      return sleepOn(this.#clock, reply.afterMs).then(() => void response.writeHead(reply.passes ? 503 : 400).end());
    if (reply) {
      response.once('close', () => this.provider.closed());
      await sleepOn(this.#clock, reply.firstTokenMs);
      response.writeHead(200, headersOf(this.provider.begun(role.client, this.#clock.now()))).write(': begun\n\n');
      await sleepOn(this.#clock, Math.max(0, startedAt + reply.totalMs - this.#clock.now()));
    }
    const isCut = (reply?.tokens.outputTokens ?? 0) < (turn?.call?.outputTokens ?? 0);
    const calls = turn && !isCut && body.tool_choice !== 'none' ? this.#callsOf(turn, role.itinerary) : [];
    const delta = calls.length > 0 ? { tool_calls: calls } : { content: 'Done.' };
    const choices = [{ delta, finish_reason: isCut ? 'length' : 'stop' }];
    const usage = usageOf(reply?.tokens ?? NO_TOKENS, raw);
    response.end(`data: ${JSON.stringify({ choices, usage })}\n\ndata: [DONE]\n\n`);
  }

  /** A request that is sent again leaves its agent where it was. */
  #roleOf({ messages }: Body): Role {
    const role = this.#roles[Number.parseInt(messages[1]?.content ?? '', 10)] as Role;
    const { itinerary } = role;
    if (messages.filter((message) => message.role === 'assistant').length <= itinerary.position) return role;
    const results = messages.slice(messages.findLastIndex((message) => message.role === 'assistant') + 1);
    const refused = itinerary.turn?.children.filter((_, index) => REFUSED.test(results[index]?.content ?? ''));
    itinerary.advance();
    itinerary.adopt(refused ?? []);
    return role;
  }

  #callsOf({ children, toolMs }: Turn, { position, isAtLastTurn }: Itinerary): JsonObject[] {
    const calls: [string, JsonObject][] = children.map((child) => [
      'Agent',
      { prompt: this.taskFor(child), subagent_type: this.#nameOf(child.type) },
    ]);
    if (toolMs > 0 || (calls.length === 0 && !isAtLastTurn)) calls.push(['Work', { ms: toolMs, turn: position }]);
    return calls.map(([name, input], index) => ({
      index,
      id: `call_${position}_${index}`,
      function: { name, arguments: JSON.stringify(input) },
    }));
  }
}

export function sleepOn(clock: Clock, ms: number): Promise<void> {
  return new Promise((resolve) => clock.after(ms, resolve));
}

function headersOf(allowances: Allowance[]): Record<string, string | number> {
  const headers = allowances.flatMap(({ name, limit, remaining, resetMs }) => [
    [`x-ratelimit-limit-${name}`, limit],
    [`x-ratelimit-remaining-${name}`, remaining],
    [`x-ratelimit-reset-${name}`, `${Math.ceil(resetMs)}ms`],
  ]);
  return { 'content-type': 'text/event-stream', ...Object.fromEntries(headers) };
}

/** Never less than was really sent, which the engine would take for a server that drops history. */
function usageOf(tokens: Tokens, raw: string): JsonObject {
  return {
    prompt_tokens: Math.max(promptTokens(tokens), estimateTokens(raw.length)),
    prompt_tokens_details: { cached_tokens: tokens.cacheReadTokens, cache_write_tokens: tokens.cacheWriteTokens },
    completion_tokens: tokens.outputTokens,
  };
}
