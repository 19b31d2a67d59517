import { isJsonObject, type JsonObject } from '../../machines/conversation.ts';
import { clip } from '../../machines/text.ts';
import { parseJson } from '../json.ts';
import { withoutUndefined } from '../without-undefined.ts';

/** What one hook said, whatever its type. */
export interface HookOutcome {
  /** It objects, for this reason. */
  block?: string;
  /** It gave no usable answer, for this reason. */
  broken?: string;
  decision?: 'allow' | 'ask';
  /** Why it says to ask. */
  question?: string;
  updatedInput?: JsonObject;
  updatedOutput?: string;
  /** For the model. */
  context?: string;
  /** For the user. */
  message?: string;
  /** It stops the agent, for this reason. */
  halt?: string;
}

const MAX_CHARACTERS = 10_000;
const NO_REASON = 'It gave no reason.';

/** As in Claude Code: 2 objects, and JSON on standard output is read at any exit code. */
export function readExit(exitCode: number | null, stdout: string, stderr: string): HookOutcome {
  const said = readOutput(stdout);
  const complaint = textOf(stderr);
  if (exitCode === 2) return { ...said, broken: undefined, block: complaint ?? said.block ?? NO_REASON };
  // The shell's codes for a program that is missing or cannot be run, and Node's words for the same.
  const isMissing = exitCode === 1 && /^Error: Cannot find module/m.test(stderr);
  if (exitCode === 126 || exitCode === 127 || isMissing) return { broken: `it could not start (${complaint})` };
  if (exitCode === null) return { broken: 'it was killed' };
  return exitCode === 0 ? said : { message: `A hook exited with ${exitCode}: ${complaint ?? NO_REASON}`, ...said };
}

export function readOutput(output: string): HookOutcome {
  // Plain text says nothing, but a verdict still counts after some.
  const json = parseJson(output.slice(Math.max(0, output.search(/^[ \t\uFEFF]*\{/m))).trimStart());
  if (!isJsonObject(json) && !output.trimStart().startsWith('{')) return {};
  if (!isJsonObject(json)) return { broken: `its output is not valid JSON: ${clip(output.trim(), 200)}` };
  const own = isJsonObject(json.hookSpecificOutput) ? json.hookSpecificOutput : {};
  const decision = String(json.decision === 'block' ? 'block' : (own.permissionDecision ?? json.decision ?? ''));
  if (!['', 'allow', 'approve', 'ask', 'defer', 'deny', 'block'].includes(decision))
    return { broken: `its decision, "${decision}", is unknown` };
  const { updatedInput, updatedToolOutput } = own;
  if (updatedInput && !isJsonObject(updatedInput)) return { broken: 'its updatedInput is not an object' };
  const [reason, asks] = [textOf(own.permissionDecisionReason ?? json.reason), /ask|defer/.test(decision)];
  const outcome: HookOutcome = {
    block: /deny|block/.test(decision) ? (reason ?? NO_REASON) : undefined,
    decision: /allow|approve/.test(decision) ? 'allow' : asks ? 'ask' : undefined,
    question: asks ? reason : undefined,
    updatedInput: isJsonObject(updatedInput) ? updatedInput : undefined,
    updatedOutput:
      updatedToolOutput === undefined || updatedToolOutput === null ? undefined : outputTextOf(updatedToolOutput),
    context: textOf(own.additionalContext),
    message: textOf(json.systemMessage),
    halt: json.continue === false ? (textOf(json.stopReason) ?? NO_REASON) : undefined,
  };
  return withoutUndefined(outcome);
}

/** A model's `{"ok": false, "reason": "…"}`. */
export function readJudgement(answer: string): HookOutcome {
  const json = parseJson(answer.slice(answer.indexOf('{'), answer.lastIndexOf('}') + 1));
  if (!isJsonObject(json) || typeof json.ok !== 'boolean')
    return { broken: `the model gave no verdict: ${clip(answer, 200)}` };
  return json.ok ? {} : { block: textOf(json.reason) ?? NO_REASON };
}

/** Text, MCP's content blocks, or an object in the shape of `tool_response`. */
function outputTextOf(output: unknown): string {
  if (Array.isArray(output)) return output.map(outputTextOf).join('\n');
  if (!isJsonObject(output)) return String(output);
  const inner = output.text ?? output.content;
  return inner === undefined
    ? Object.values(output)
        .filter((part) => typeof part === 'string')
        .join('')
    : outputTextOf(inner);
}

function textOf(value: unknown): string | undefined {
  return (typeof value === 'string' && clip(value.trim(), MAX_CHARACTERS)) || undefined;
}
