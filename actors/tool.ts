import { type $ZodError, type $ZodType, type output, safeParse } from 'zod/v4/core';
import en from 'zod/v4/locales/en.js';
import type { Access } from '../machines/permissions.ts';
import type { Activity } from './activity.ts';
import type { CallHost } from './host-link.ts';

/** A tool as it runs in an agent's thread. Whatever it throws goes to the model as an error result. */
export interface Tool<Schema extends $ZodType = $ZodType> {
  name: string;
  description: string;
  input: Schema;
  access: Access['kind'];
  /** The file or folder that a call touches. */
  path?(input: output<Schema>): string | undefined;
  /** `together` if absent. */
  order?(input: output<Schema>): Order;
  run(input: output<Schema>, context: ToolContext): string | Promise<string>;
}

/** How a call runs beside the others of its turn. Nothing waits for a `detached` one but the end of the turn. */
export type Order = 'together' | 'alone' | 'detached';

export interface ToolContext {
  agentId: string;
  cwd: string;
  /** The call's path, absolute and with links resolved: the one that was permitted. */
  path: string;
  /** False for a file that the agent's definition keeps out of its searches. */
  mayShow(path: string): boolean;
  signal: AbortSignal;
  /** The version of each file as this agent last saw it. */
  seenFiles: Map<string, string>;
  host: CallHost;
  activity: Activity;
}

export interface PreparedCall {
  access: Access['kind'];
  path: string | undefined;
  order: Order;
  /** For an `external` call. */
  isReadOnly?: boolean;
  /** No tool list or rule binds it. */
  isAlwaysAllowed?: boolean;
  /** Why it cannot be made. */
  fault?: unknown;
  run(context: ToolContext): string | Promise<string>;
}

/** Infers a tool's input type from its schema. */
export function tool<Schema extends $ZodType>(definition: Tool<Schema>): Tool<Schema> {
  return definition;
}

/** Passed to each parse, since zod's own setting is global and belongs to the host program. */
export const IN_ENGLISH = { error: en().localeError };

export function parseInput<Schema extends $ZodType>(name: string, schema: Schema, input: unknown): output<Schema> {
  const parsed = safeParse(schema, input, IN_ENGLISH);
  if (parsed.success) return parsed.data;
  throw invalidInput(name, parsed.error);
}

export function invalidInput(name: string, { issues }: $ZodError): Error {
  const faults = issues.map(({ path, message }) => `${path.join('.') || 'arguments'}: ${message}`);
  return new Error(`${name} was not run, because its arguments are wrong. ${faults.join('; ')}.`);
}
