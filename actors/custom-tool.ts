import { type $ZodType, type output, safeParseAsync } from 'zod/v4/core';
import { IN_ENGLISH, invalidInput } from './tool.ts';

/** A tool of the host program's own. */
export interface CustomTool<Schema extends $ZodType = $ZodType> {
  name: string;
  description: string;
  /** A zod object. */
  input: Schema;
  /**
   * Promises that the tool changes nothing. It then runs without approval, beside other calls, and in read-only agents.
   * @default false
   */
  readOnly?: boolean;
  /** A string goes to the model as it is, any other value as JSON, and a thrown error as an error result. */
  run(input: output<Schema>, context: CustomToolContext): unknown;
}

export interface CustomToolContext {
  agentId: string;
  cwd: string;
  /** Aborts when the agent is stopped. */
  signal: AbortSignal;
}

export async function runCustomTool(tool: CustomTool, input: unknown, context: CustomToolContext): Promise<string> {
  const parsed = await safeParseAsync(tool.input, input, IN_ENGLISH);
  if (!parsed.success) throw invalidInput(tool.name, parsed.error);
  const output = await tool.run(parsed.data, context);
  return typeof output === 'string' ? output.toWellFormed() : (JSON.stringify(output) ?? '');
}
