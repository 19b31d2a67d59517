import { isJsonObject, type JsonObject } from '../../machines/conversation.ts';
import { clip } from '../../machines/text.ts';
import { parseJson } from '../gateway/wire.ts';

/** What one hook said, whatever its type. */
export interface HookOutcome {
  /** It objects, for this reason. */
  block?: string;
  /** It gave no usable answer, for this reason. */
  broken?: string;
  decision?: 'allow' | 'ask';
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
  // The shell's codes for a program that is missing or cannot be run.
  if (exitCode === 126 || exitCode === 127) return { broken: `it could not start (${complaint})` };
  if (exitCode === null) return { broken: 'it was killed' };
  return exitCode === 0 ? said : { message: `A hook exited with ${exitCode}: ${complaint ?? NO_REASON}`, ...said };
}

export function readOutput(output: string): HookOutcome {
  if (!output.trimStart().startsWith('{')) return {};
  const json = parseJson(output);
  if (!isJsonObject(json)) return { broken: `its output is not valid JSON: ${clip(output.trim(), 200)}` };
  const own = isJsonObject(json.hookSpecificOutput) ? json.hookSpecificOutput : {};
  const decision = String(own.permissionDecision ?? json.decision ?? '');
  if (!['', 'allow', 'approve', 'ask', 'defer', 'deny', 'block'].includes(decision))
    return { broken: `its decision, "${decision}", is unknown` };
  const { updatedInput, updatedToolOutput } = own;
  const outcome: HookOutcome = {
    block: /deny|block/.test(decision) ? (textOf(own.permissionDecisionReason ?? json.reason) ?? NO_REASON) : undefined,
    decision: /allow|approve/.test(decision) ? 'allow' : /ask|defer/.test(decision) ? 'ask' : undefined,
    updatedInput: isJsonObject(updatedInput) ? updatedInput : undefined,
    updatedOutput: isJsonObject(updatedToolOutput)
      ? Object.values(updatedToolOutput)
          .filter((part) => typeof part === 'string')
          .join('')
      : updatedToolOutput?.toString(),
    context: textOf(own.additionalContext),
    message: textOf(json.systemMessage),
    halt: json.continue === false ? (textOf(json.stopReason) ?? NO_REASON) : undefined,
  };
  return Object.fromEntries(Object.entries(outcome).filter(([, value]) => value !== undefined));
}

/** A model's `{"ok": false, "reason": "…"}`. */
export function readJudgement(answer: string): HookOutcome {
  const json = parseJson(/\{[\s\S]*\}/.exec(answer)?.[0] ?? '');
  if (!isJsonObject(json) || typeof json.ok !== 'boolean')
    return { broken: `the model gave no verdict: ${clip(answer, 200)}` };
  return json.ok ? {} : { block: textOf(json.reason) ?? NO_REASON };
}

function textOf(value: unknown): string | undefined {
  return (typeof value === 'string' && clip(value.trim(), MAX_CHARACTERS)) || undefined;
}
