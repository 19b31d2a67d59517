import * as z from 'zod/mini';
import type { ProcessResult } from '../../machines/protocol.ts';
import { processArgument } from '../process-argument.ts';
import { tool } from '../tool.ts';

const DEFAULT_TIMEOUT_MS = 120_000;
const MAX_TIMEOUT_MS = 600_000;

export const bash = tool({
  name: 'Bash',
  description:
    'Run a bash command in the project folder and get its output. Each call is a new shell with no input, and ' +
    `whatever it starts ends with it. \`timeout\` is in ms: ${DEFAULT_TIMEOUT_MS} by default, ${MAX_TIMEOUT_MS} at most. ` +
    'Prefer the other tools for reading, finding and editing files.',
  input: z.object({ command: processArgument, timeout: z.optional(z.number().check(z.gte(1))) }),
  access: 'execute',
  order: ({ command }) => (onlyLooks(command) ? 'together' : 'alone'),
  async run({ command, timeout = DEFAULT_TIMEOUT_MS }, { host }): Promise<string> {
    const timeoutMs = Math.min(timeout, MAX_TIMEOUT_MS);
    const result = await host.ask('shell', { command, timeoutMs });
    const output = `${result.stdout}${result.stderr}`.trimEnd();
    const trouble = describeTrouble(result, timeoutMs);
    if (trouble) throw new Error(`${output}\n[${trouble}]`.trimStart());
    return output;
  },
});

function describeTrouble({ stoppedFor, exitCode }: ProcessResult, timeoutMs: number): string | undefined {
  if (stoppedFor === 'time') return `Timed out after ${timeoutMs} ms, and was ended.`;
  if (stoppedFor === 'output') return 'Printed too much, and was ended. Filter the output or send it to a file.';
  if (exitCode === null) return 'Ended by a signal.';
  return exitCode === 0 ? undefined : `Exit code ${exitCode}`;
}

const LOOKING_COMMAND =
  /^\s*(?:(?:cat|cd|cut|date|diff|du|echo|grep|head|ls|printf|pwd|rg|sleep|stat|tail|tr|wc|which|git (?:blame|diff|log|show))(?:\s|$)|$)/;

/** A guess that only decides the order of calls, never a permission. When in doubt, a command runs alone. */
function onlyLooks(command: string): boolean {
  return !/[>`]|--output/.test(command) && command.split(/[;&|\n(]/).every((part) => LOOKING_COMMAND.test(part));
}
