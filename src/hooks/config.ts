import * as z from 'zod/mini';
import { IN_ENGLISH } from '../../actors/tool.ts';
import { isJsonObject } from '../../machines/conversation.ts';
import { didYouMean } from '../../machines/text.ts';
import { faultOf } from '../definitions/rules.ts';

const HOOK_EVENTS = [
  'PreToolUse',
  'PostToolUse',
  'PostToolUseFailure',
  'Stop',
  'SubagentStart',
  'SubagentStop',
  'Notification',
] as const;

export type HookEvent = (typeof HOOK_EVENTS)[number];

const RULE_AS_MATCHER = /^(?:Bash|Read|Edit|Write)\([^|]+\)$/;

const text = z.optional(z.string());
const common = { timeout: z.optional(z.number().check(z.gt(0), z.lte(86_400))), if: text, statusMessage: text };
const hookSchema = z.discriminatedUnion('type', [
  z.object({ ...common, type: z.literal('command'), command: z.string(), shell: text }),
  z.object({
    ...common,
    type: z.literal('http'),
    url: z.string(),
    headers: z.optional(z.record(z.string(), z.string())),
    allowedEnvVars: z.optional(z.array(z.string())),
  }),
  z.object({ ...common, type: z.enum(['prompt', 'agent']), prompt: z.string(), model: text }),
]);
const groupsSchema = z.array(z.object({ matcher: z.nullish(z.string()), hooks: z.array(hookSchema) }));

export type Hook = z.infer<typeof hookSchema> & { event: HookEvent; matches(name: string): boolean };

/** Throws at the first fault. Events that other products have and Troupe has not are left to `unknownEventsIn`. */
export function parseHooks(given: unknown): Hook[] {
  return Object.entries(isJsonObject(given) ? given : {}).flatMap(([name, value]) => {
    const event = HOOK_EVENTS.find((known) => known === name);
    const hint = event ? '' : didYouMean(name, HOOK_EVENTS);
    if (hint) throw new Error(`"${name}" is no hook event.${hint}`);
    if (!event) return [];
    const { data: groups, error } = z.safeParse(groupsSchema, value, IN_ENGLISH);
    if (!groups)
      throw new Error(`${[event, ...(error.issues[0]?.path ?? [])].join('.')}: ${error.issues[0]?.message}.`);
    return groups.flatMap(({ matcher, hooks }) =>
      hooks.map((hook) => {
        const fault = hook.if && faultOf(hook.if);
        if (fault) throw new Error(`${event}: the rule "${hook.if}" ${fault}`);
        // As a regular expression, a rule would match nothing, and the guard that its author meant would never run.
        if (matcher && RULE_AS_MATCHER.test(matcher))
          return { if: matcher, ...hook, event, matches: matcherOf(matcher.replace(/\(.*/s, '')) };
        return { ...hook, event, matches: matcherOf(matcher ?? '') };
      }),
    );
  });
}

/** A warning for each event that will never fire, since its hook may be meant as a guard. */
export function unknownEventsIn(given: unknown): string[] {
  return Object.keys(isJsonObject(given) ? given : {})
    .filter((name) => !HOOK_EVENTS.some((known) => known === name))
    .map((name) => `Troupe has no event "${name}", so its hooks never run. The events are ${HOOK_EVENTS.join(', ')}.`);
}

/** Plain words are a list of names, in any letter case. Anything else is a regular expression. */
function matcherOf(matcher: string): (name: string) => boolean {
  if (matcher.trim() === '' || matcher.trim() === '*') return () => true;
  if (/^[\w\s,|-]+$/.test(matcher)) {
    const names = matcher
      .toLowerCase()
      .split(/[\s,|]+/)
      .map((name) => (name === 'task' ? 'agent' : name));
    // Or a model could go round a hook on delegation.
    return (name) => names.includes(name.toLowerCase()) || (name === 'AgentSwarm' && names.includes('agent'));
  }
  const pattern = new RegExp(matcher);
  return (name) => pattern.test(name);
}
