import { callsOf, type Reply, type ToolCall, type ToolResult } from './conversation.ts';
import type { Ending } from './ending.ts';

/** A turn's calls and results, and for how many turns running they have been just these. */
export interface Streak {
  calls: ToolCall[];
  results: ToolResult[];
  turns: number;
}

const WARN_AT = 3;
const FAIL_AT = 8;
/** These name the child and those below it, so they differ even when the report does not. */
const REPORT_FOOTER = /\n\n\[Subagent [^\n]*\]$/;
const AGENT_ID = /(?<=^\[Subagent |^## )1(?:\.\d+)+/gm;

/** A turn in which anything differs is progress, even if one of its calls is the same as before. */
export function afterTurn(
  streak: Streak | undefined,
  reply: Reply | undefined,
  results: ToolResult[],
): Streak | undefined {
  if (!reply || results.length === 0) return undefined;
  const calls = callsOf(reply.parts);
  const isSame =
    streak?.calls.length === calls.length &&
    calls.every(
      (call, index) => isSameCall(call, streak.calls[index]) && isSameText(results[index], streak.results[index]),
    );
  return { calls, results, turns: isSame ? streak.turns + 1 : 1 };
}

export function loopWarning(streak: Streak | undefined): string | undefined {
  if (!streak || streak.turns < WARN_AT) return undefined;
  return (
    `You have made the same call, with the same result, on ${streak.turns} turns running. ` +
    `Try something else, or give your final answer. At ${FAIL_AT} you will be stopped.`
  );
}

export function loopEnding(streak: Streak | undefined): Ending | undefined {
  if (!streak || streak.turns < FAIL_AT) return undefined;
  const tools = [...new Set(streak.calls.map(({ name }) => name))].join(' and ');
  const error = `It made the same ${tools} call, with the same result, on ${streak.turns} turns running.`;
  return { status: 'failed', reason: 'loop', error };
}

function isSameCall(call: ToolCall, other: ToolCall | undefined): boolean {
  return call.name === other?.name && JSON.stringify(call.input) === JSON.stringify(other.input);
}

function isSameText(result: ToolResult | undefined, other: ToolResult | undefined): boolean {
  return anonymous(result?.text ?? '') === anonymous(other?.text ?? '');
}

function anonymous(text: string): string {
  return REPORT_FOOTER.test(text) ? text.replace(REPORT_FOOTER, '').replace(AGENT_ID, '') : text;
}
