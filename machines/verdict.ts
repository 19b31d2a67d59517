import type { Context } from './context.ts';
import { callsOf, type Message, type Reply, textOf, withoutThinking } from './conversation.ts';
import type { Ending, FailureReason } from './ending.ts';
import type { AgentSpec } from './protocol.ts';
import { isWrapUp } from './turns.ts';
import { promptTokens } from './usage.ts';

/** Where an agent stands when a reply comes. */
export interface Standing {
  spec: Pick<AgentSpec, 'tools' | 'maxTurns' | 'earlierTurns'>;
  context: Context;
  turn: number;
  corrections: number;
}

const MAX_CORRECTIONS = 2;

/** How a reply ends its agent; undefined when the agent goes on. */
export function endingAfter(reply: Reply, { spec, context, turn, corrections }: Standing): Ending | undefined {
  if (reply.stop === 'refusal') return failed('refusal', 'The model refused the request.');
  if (lostHistory(context.messages, promptTokens(reply.tokens))) {
    return failed(
      'context',
      `The server read only ${promptTokens(reply.tokens)} tokens of a much longer request, so it is dropping history. ` +
        'Raise its context length (for Ollama, OLLAMA_CONTEXT_LENGTH).',
    );
  }
  if (isWrapUp(turn, spec)) return { status: 'exhausted', reason: 'turns' };
  if (callsOf(reply.parts).length > 0) return undefined;
  if (reply.stop === 'output-limit') return { status: 'exhausted', reason: 'tokens' };

  const flaw = findFlaw(reply, spec.tools);
  if (!flaw) return { status: 'completed' };
  return corrections < MAX_CORRECTIONS ? undefined : failed('unusable-reply', `Several replies in a row ${flaw}.`);
}

/** What to tell a model whose reply held neither a call nor an answer. */
export function correctionFor(reply: Reply, { spec }: Standing): string {
  return `Your last reply ${findFlaw(reply, spec.tools)}. Make a real tool call, or give your final answer.`;
}

function failed(reason: FailureReason, error: string): Ending {
  return { status: 'failed', reason, error };
}

/** Why a reply without calls is still no final answer. */
function findFlaw({ parts, stop }: Reply, tools: string[]): string | undefined {
  const text = textOf(parts);
  if (stop === 'paused') return 'stopped before the end';
  if (stop === 'for-calls') return 'announced a tool call that did not arrive';
  if (hasCallMarkup(text, tools) || hasCallMarkup(textOf(parts, 'reasoning'), tools)) {
    return 'wrote a tool call as text, where it cannot run';
  }
  return withoutThinking(text) ? undefined : 'held no answer';
}

const CALL_TAG = /<tool_call>|<function[= ]|<invoke |\[TOOL_CALLS\]|<[|｜][\w▁]*(?:tool|python_tag)[\w▁]*[|｜]>/;
const JSON_CALL =
  /^\[?\s*\{\s*(?:"type"\s*:\s*"function"\s*,\s*)?(?:"function"\s*:\s*\{\s*)?"name"\s*:\s*"([\w-]+)"\s*,\s*"(?:arguments|parameters|input)"/;
/** A code block that is the whole reply, but for a short remark before it. */
const LONE_BLOCK = /^[^`]{0,80}```\w*(?!\w)([^`]*)```\s*$/;
const QUOTED_CODE = /```[\s\S]*?```|`[^`\n]*`/g;

/** An answer may quote such markup, so it counts only outside code spans, and only before one of the agent's tools. */
function hasCallMarkup(reply: string, tools: string[]): boolean {
  if (!/[<[{]/.test(reply)) return false;
  const text = (LONE_BLOCK.exec(reply)?.[1] ?? reply).trimStart();
  if (tools.includes(JSON_CALL.exec(text)?.[1] ?? '')) return true;
  if (!CALL_TAG.test(text)) return false;
  const [, ...afterTags] = text.replace(QUOTED_CODE, '').split(CALL_TAG);
  return afterTags.some((rest) => tools.some((tool) => rest.slice(0, 80).includes(tool)));
}

const WORD = /[\p{L}\p{N}]{1,10}/gu;
/** No window is this small, so a count below it is a placeholder. */
const LEAST_REAL_COUNT = 128;
const LEAST_MISSING_WORDS = 1000;

/** Some servers silently cut a request to fit. A word is at least one token, so far fewer tokens than words shows it. */
function lostHistory(history: Message[], countedTokens: number): boolean {
  if (countedTokens < LEAST_REAL_COUNT || measureInput(history, (text) => text.length) < countedTokens * 5)
    return false;
  const words = measureInput(history, (text) => text.match(WORD)?.length ?? 0);
  return words * 0.8 > countedTokens && words - countedTokens > LEAST_MISSING_WORDS;
}

/** Replies are left out, because servers may rightly drop their reasoning. */
function measureInput(history: Message[], measure: (text: string) => number): number {
  let sum = 0;
  for (const message of history) {
    if (message.role !== 'user') continue;
    sum += measure(message.text);
    for (const { text } of message.results) sum += measure(text);
  }
  return sum;
}
