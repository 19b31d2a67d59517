import { callsOf, type ToolResult } from '../../machines/conversation.ts';
import type { HostProvider, HostReply, HostRequest } from '../gateway/host-model.ts';
import type { EngineOptions } from '../options.ts';

/** A request, with what a script usually goes by. */
export interface ScriptedRequest extends HostRequest {
  /** The agent's first message. */
  task: string;
  /** How many replies its context holds. */
  turn: number;
  /** Of the calls in its last reply, in their order. */
  results: (ToolResult & { tool: string })[];
  /** What else came since then: messages, reports and the engine's notes. */
  notes: string;
}

export type Responder = (request: ScriptedRequest) => HostReply | Promise<HostReply>;

/** A reply for each turn. The longest key with which the task starts counts, so `''` stands for any task. */
export type Script = Record<string, (HostReply | Responder)[]>;

export interface ScriptedModel {
  /** To be spread into `createEngine`'s options. */
  readonly options: Required<Pick<EngineOptions, 'model' | 'providers' | 'models'>>;
  /** All that it was asked, in order. */
  readonly requests: ScriptedRequest[];
}

const MODEL = 'scripted/model';

/** An offline model that does as it is told, on real threads and with real tools. A turn that has no reply fails its agent. */
export function scriptedModel(script: Script | Responder): ScriptedModel {
  const requests: ScriptedRequest[] = [];
  const respond = typeof script === 'function' ? script : responderOf(script);
  const scripted: HostProvider = {
    simulated: true,
    // So that agents which ask for `haiku` and the like need no change.
    tiers: { fast: 'model', balanced: 'model', strong: 'model' },
    reply(given): HostReply | Promise<HostReply> {
      const request = described(given);
      requests.push(request);
      return respond(request);
    },
  };
  return { options: { model: MODEL, providers: { scripted }, models: { [MODEL]: { input: 0, output: 0 } } }, requests };
}

function responderOf(script: Script): Responder {
  const keys = Object.keys(script).sort((a, b) => b.length - a.length);
  return (request) => {
    const { task, turn } = request;
    const key = keys.find((start) => task.startsWith(start));
    const reply = key === undefined ? undefined : script[key]?.[turn];
    if (reply === undefined)
      throw new Error(`the script has no reply ${turn + 1} for the task "${task.slice(0, 80)}".`);
    return typeof reply === 'function' ? reply(request) : reply;
  };
}

function described(request: HostRequest): ScriptedRequest {
  const { messages } = request;
  const replies = messages.filter((message) => message.role === 'assistant');
  const [first, last, calls] = [messages[0], messages.at(-1), callsOf(replies.at(-1)?.parts ?? [])];
  const latest = last?.role === 'user' && last !== first ? last : undefined;
  return {
    ...request,
    task: first?.role === 'user' ? first.text : '',
    turn: replies.length,
    results: (latest?.results ?? []).map((result, position) => ({ ...result, tool: calls[position]?.name ?? '' })),
    notes: latest?.text ?? '',
  };
}
