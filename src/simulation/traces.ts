// Conversations in the format of kv-cache-tester: one JSON object a line, with sizes and times and no text.
import { max } from 'd3-array';
import * as z from 'zod/mini';
import { IN_ENGLISH } from '../../actors/tool.ts';
import { TroupeError } from '../errors.ts';
import { parseJson } from '../json.ts';
import { demandOf } from './demand.ts';
import type { AgentScript, Turn } from './scenario.ts';
import { checkAmount, MAX_TRIAL, type Size } from './size.ts';
import { DEFAULT_SETTING } from './spec.ts';
import { linesOfTrace } from './trace-file.ts';
import { arriving, gapsAtLoad, type Workload } from './workload.ts';

/** After so long a pause, a person was away. */
const LONGEST_TOOL_S = 300;
const SETTING = { ...DEFAULT_SETTING, limits: { ...DEFAULT_SETTING.limits, maxConcurrent: 32 } };
const LOAD = 0.8;

const amount = z.number().check(z.minimum(0));
const optional = z.nullish(amount);
const prefix = { tool_tokens: optional, system_tokens: optional };
const request = z.object({
  in: amount,
  out: amount,
  api_time: optional,
  think_time: optional,
  stop: z.nullish(z.string()),
});
const subagent = z.object({ ...prefix, subagent_type: z.nullish(z.string()), requests: z.array(request) });
const conversation = z.object({ ...prefix, requests: z.array(z.looseObject({})) });

type Request = z.output<typeof request>;
type Parse = <Schema extends z.ZodMiniType>(schema: Schema, value: unknown, path: PropertyKey[]) => z.output<Schema>;

export function traceWorkload(name: string, path: string): Workload {
  const [roots, size]: [AgentScript[], Size] = [[], { calls: 0, agents: 0 }];
  for (const [line, number] of linesOfTrace(path))
    for (const root of runsOf(line, `${name}:${number}`)) {
      const { calls, agents } = demandOf(root, SETTING.provider);
      roots.push(root);
      size.calls += calls;
      size.agents += agents;
      checkAmount(`${name} holds at least`, size.agents, 'agents', MAX_TRIAL.agents);
    }
  if (roots.length === 0) throw new TroupeError('INVALID_WORKLOAD', `${name} holds no requests.`);
  const runs = roots.map((root) => ({ priority: 0, root }));
  return {
    name,
    source: 'traces',
    ...SETTING,
    takes: ['load'],
    isStream: true,
    expectedSize: () => size,
    draw: (random, { load = LOAD }) => arriving(runs, random, gapsAtLoad(load, runs, SETTING, random)),
  };
}

/** Time spent waiting for a person is no work, so each answer to one is a run of its own. */
function runsOf(line: string, place: string): AgentScript[] {
  const parse: Parse = (schema, value, path) => {
    const { data, error } = z.safeParse(schema, value, IN_ENGLISH);
    const [issue] = error?.issues ?? [];
    if (!issue) return data as never;
    const cause =
      value === undefined
        ? 'It is not valid JSON'
        : `${[...path, ...issue.path].join('.') || 'The line'}: ${issue.message}`;
    throw new TroupeError('INVALID_WORKLOAD', `${place}: ${cause}.`);
  };
  const whole = parse(conversation, parseJson(line), []);
  const runs: AgentScript[] = [];
  let isAnswered = true;
  for (const [index, entry] of whole.requests.entries()) {
    const own = entry.type === 'subagent' ? undefined : parse(request, entry, ['requests', index]);
    const last = runs.at(-1)?.turns.at(-1);
    const toolMs = own && last ? toolMsBefore(own, last) : 0;
    if (!last || (own && (isAnswered || toolMs > 1000 * LONGEST_TOOL_S)))
      runs.push({ type: 'main', prefixTokens: prefixOf(whole), turns: [] });
    else if (own) last.toolMs = toolMs;
    const { turns } = runs.at(-1) as AgentScript;
    if (own || turns.length === 0) turns.push(turnOf(own));
    if (own) isAnswered = own.stop === 'end_turn';
    else turns.at(-1)?.children.push(childOf(parse(subagent, entry, ['requests', index])));
  }
  return runs;
}

function childOf(given: z.output<typeof subagent>): AgentScript {
  const turns = given.requests.map((each, index) => ({
    ...turnOf(each),
    toolMs: 1000 * (given.requests[index + 1]?.think_time ?? 0),
  }));
  return { type: given.subagent_type || 'subagent', prefixTokens: prefixOf(given), turns };
}

function turnOf(given: Request | undefined): Turn {
  const modelMs = given?.api_time ? 1000 * given.api_time : undefined;
  return {
    call: given && { inputTokens: given.in || 1, outputTokens: given.out, modelMs, faults: 0 },
    toolMs: 0,
    children: [],
  };
}

/** The pause before a request includes the subagents that it waited for. */
function toolMsBefore({ think_time }: Request, { children }: Turn): number {
  const childrenMs = max(children, (child) => demandOf(child, SETTING.provider).aloneMs) ?? 0;
  return Math.max(0, 1000 * (think_time ?? 0) - childrenMs);
}

function prefixOf({ tool_tokens, system_tokens }: Partial<Record<keyof typeof prefix, number | null>>): number {
  return (tool_tokens ?? 0) + (system_tokens ?? 0);
}
