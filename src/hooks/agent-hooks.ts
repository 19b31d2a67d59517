import { resolve } from 'node:path';
import { verdictOnCall } from '../../actors/scopes.ts';
import type { JsonObject, ToolCall } from '../../machines/conversation.ts';
import type { Services } from '../../machines/protocol.ts';
import { clip } from '../../machines/text.ts';
import { scopesOf } from '../../machines/tool-filters.ts';
import { expand } from '../definitions/rules.ts';
import type { Hook, HookEvent } from './config.ts';
import type { HookOutcome } from './outcome.ts';
import { type HookHost, runHook } from './run-hook.ts';

export interface HookedAgent extends HookHost {
  /** The fields of every hook's input. */
  identity: JsonObject;
  type: string;
  isRoot: boolean;
  onStatus(event: HookEvent, message: string): void;
  warn(message: string): void;
  stop(): void;
}

const MAX_OBJECTIONS = 8;
const MAX_QUESTION_CHARACTERS = 500;

/** Fires one agent's hooks, with the input and the meaning that they have in Claude Code. */
export class AgentHooks {
  readonly #hooks: Hook[];
  readonly #agent: HookedAgent;
  #objections = 0;

  constructor(hooks: Hook[], agent: HookedAgent) {
    this.#hooks = hooks;
    this.#agent = agent;
  }

  /** Resolves to more context for the agent's task. */
  async started(): Promise<string> {
    const outcomes = this.#agent.isRoot ? [] : await this.#fire('SubagentStart', this.#agent.type, {});
    for (const { block } of outcomes) if (block) this.#agent.warn(`A SubagentStart hook says: ${block}`);
    return joined(outcomes, 'context');
  }

  /** Rejects if the call may not run. A guard that is broken must not let everything through. */
  async beforeTool(call: ToolCall): Promise<Services['beforeTool']['output']> {
    const outcomes = await this.#fire('PreToolUse', call.name, this.#fieldsOf(call), call);
    const [block, broken] = [joined(outcomes, 'block') || joined(outcomes, 'halt'), joined(outcomes, 'broken')];
    if (block) throw new Error(`A hook blocked this ${call.name} call: ${block}`);
    if (broken)
      throw new Error(
        `This ${call.name} call was blocked, because a PreToolUse hook failed: ${broken}. Tell the user.`,
      );
    return {
      decision: (['ask', 'allow'] as const).find((wanted) => outcomes.some(({ decision }) => decision === wanted)),
      question: clip(joined(outcomes, 'question'), MAX_QUESTION_CHARACTERS).replace(/\s+/g, ' '),
      input: outcomes.findLast(({ updatedInput }) => updatedInput)?.updatedInput,
      context: joined(outcomes, 'context'),
    };
  }

  /** Resolves to the text that the model gets. */
  async afterTool({ call, text, isError }: Services['afterTool']['input']): Promise<string> {
    const response =
      call.name === 'Bash' ? { stdout: text, stderr: '', interrupted: false } : { output: text, success: true };
    const fields = { ...this.#fieldsOf(call), ...(isError ? { error: text } : { tool_response: response }) };
    const outcomes = await this.#fire(isError ? 'PostToolUseFailure' : 'PostToolUse', call.name, fields, call);
    const output = outcomes.findLast(({ updatedOutput }) => updatedOutput !== undefined)?.updatedOutput ?? text;
    const block = joined(outcomes, 'block');
    return [output, block && `A hook objects: ${block}`, joined(outcomes, 'context')].filter(Boolean).join('\n\n');
  }

  /** Resolves to the reason why the agent must go on, if a hook has one. */
  async stopping(lastMessage: string): Promise<string | undefined> {
    const { isRoot, type, identity } = this.#agent;
    const fields = {
      stop_hook_active: this.#objections > 0,
      last_assistant_message: lastMessage,
      ...(!isRoot && { agent_transcript_path: identity.transcript_path }),
    };
    const block = joined(
      await this.#fire(isRoot ? 'Stop' : 'SubagentStop', isRoot ? undefined : type, fields),
      'block',
    );
    if (!block) return undefined;
    if (++this.#objections <= MAX_OBJECTIONS) return `A hook does not let you stop yet: ${block}`;
    this.#agent.warn(`A Stop hook was overruled after ${MAX_OBJECTIONS} objections: ${block}`);
    return undefined;
  }

  async notify(message: string): Promise<void> {
    await this.#fire('Notification', 'permission_prompt', {
      message,
      title: 'Troupe',
      notification_type: 'permission_prompt',
    });
  }

  async #fire(event: HookEvent, name: string | undefined, fields: JsonObject, call?: ToolCall): Promise<HookOutcome[]> {
    const agent = this.#agent;
    const matching = this.#hooks.filter((hook) => hook.event === event && (name === undefined || hook.matches(name)));
    const run = async (hook: Hook): Promise<HookOutcome> => {
      if (hook.if && !(call && (await this.#fits(hook.if, call)))) return {};
      if (hook.statusMessage) agent.onStatus(event, hook.statusMessage);
      const outcome = await runHook(hook, { ...agent.identity, hook_event_name: event, ...fields }, agent);
      if (outcome.broken && !agent.signal.aborted) agent.warn(`A ${event} hook failed: ${outcome.broken}`);
      if (outcome.message) agent.warn(outcome.message);
      if (outcome.halt) {
        agent.warn(`A ${event} hook stopped the agent "${agent.type}": ${outcome.halt}`);
        agent.stop();
      }
      return outcome;
    };
    return Promise.all(matching.map(run));
  }

  /** Judged as a ban would be, so that a guard runs whenever the call might be what it is for. */
  async #fits(rule: string, { name: tool, input }: ToolCall): Promise<boolean> {
    const { cwd } = this.#agent;
    const scopes = scopesOf([expand(rule, cwd).map((each) => ({ ...each, verdict: 'deny' as const }))], tool);
    const path = resolve(cwd, String(input.file_path ?? input.path ?? '.'));
    return (await verdictOnCall(scopes, { tool, input, path }, cwd)) === 'deny';
  }

  /** Scripts expect an absolute path, which is all that Claude Code's tools take. */
  #fieldsOf({ id, name, input }: ToolCall): JsonObject {
    const path = typeof input.file_path === 'string' && { file_path: resolve(this.#agent.cwd, input.file_path) };
    return { tool_name: name, tool_input: { ...input, ...path }, tool_use_id: id };
  }
}

function joined(outcomes: HookOutcome[], field: 'block' | 'broken' | 'context' | 'halt' | 'question'): string {
  return outcomes.flatMap((outcome) => outcome[field] ?? []).join('\n');
}
