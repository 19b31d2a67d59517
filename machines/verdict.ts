import { callsOf, type Message, type Reply, type ToolCall, textOf } from './conversation.ts';
import type { Ending, FailureReason } from './ending.ts';
import { promptTokens } from './usage.ts';

/** What an agent does about a reply. */
export type Verdict =
  { next: 'act'; calls: ToolCall[] } | { next: 'ask-again'; note: string } | { next: 'end'; ending: Ending };

export interface Circumstances {
  /** The messages that the reply answers. */
  history: Message[];
  tools: string[];
  wrapUp: boolean;
  /** How many replies in a row were asked for again. */
  askedAgain: number;
}

const MAX_ASKS_AGAIN = 2;

export function judgeReply(reply: Reply, { history, tools, wrapUp, askedAgain }: Circumstances): Verdict {
  if (reply.stop === 'refusal') return fail('refusal', 'The model refused the request.');
  if (reply.stop === 'context-limit') return fail('context', "The reply ran past the model's context window.");
  if (lostHistory(history, promptTokens(reply.tokens))) {
    return fail(
      'context',
      `The server read only ${promptTokens(reply.tokens)} tokens of a much longer request, so it is dropping history. ` +
        'Raise its context length (for Ollama, OLLAMA_CONTEXT_LENGTH).',
    );
  }
  if (wrapUp) return { next: 'end', ending: { status: 'exhausted', reason: 'turns' } };

  const calls = callsOf(reply.parts);
  if (calls.length > 0) return { next: 'act', calls };
  if (reply.stop === 'output-limit') return { next: 'end', ending: { status: 'exhausted', reason: 'tokens' } };

  const flaw = findFlaw(reply, tools);
  if (!flaw) return { next: 'end', ending: { status: 'completed' } };
  if (askedAgain >= MAX_ASKS_AGAIN) return fail('unusable-reply', `Several replies in a row ${flaw}.`);
  return { next: 'ask-again', note: `Your last reply ${flaw}. Make a real tool call, or give your final answer.` };
}

function fail(reason: FailureReason, error: string): Verdict {
  return { next: 'end', ending: { status: 'failed', reason, error } };
}

/** Why a reply without calls is still no final answer. */
function findFlaw({ parts, stop }: Reply, tools: string[]): string | undefined {
  const text = textOf(parts);
  if (stop === 'paused') return 'stopped before the end';
  if (hasCallMarkup(text, tools) || hasCallMarkup(textOf(parts, 'reasoning'), tools)) {
    return 'wrote a tool call as text, where it cannot run';
  }
  return text.trim() ? undefined : 'held no answer';
}

const CALL_TAG = /<tool_call>|<function[= ]|<invoke |\[TOOL_CALLS\]|<[|｜][\w▁]*(?:tool|python_tag)[\w▁]*[|｜]>/;
const BARE_CALL = /^\s*(?:```\w*\s*)?\[?\s*\{\s*"name"\s*:\s*"([\w-]+)"\s*,\s*"(?:arguments|parameters)"/;
const QUOTED_CODE = /```[\s\S]*?```|`[^`\n]*`/g;

/** An answer may quote such markup, so it counts only outside code spans, and only before one of the agent's tools. */
function hasCallMarkup(text: string, tools: string[]): boolean {
  if (tools.includes(BARE_CALL.exec(text)?.[1] ?? '')) return true;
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
  const inputs = history.flatMap((message) => (message.role === 'user' ? [message, ...message.results] : []));
  const characters = inputs.reduce((sum, { text }) => sum + text.length, 0);
  if (countedTokens < LEAST_REAL_COUNT || characters < countedTokens * 5) return false;
  const words = inputs.reduce((sum, { text }) => sum + (text.match(WORD)?.length ?? 0), 0);
  return words * 0.8 > countedTokens && words - countedTokens > LEAST_MISSING_WORDS;
}
