import { createRequire } from 'node:module';
import { type Context, createContext, runInContext } from 'node:vm';
import type { ValidateFunction } from 'ajv';
import { type $ZodType, safeParseAsync } from 'zod/v4/core';
import { IN_ENGLISH } from '../../actors/tool.ts';
import { type JsonObject, withoutThinking } from '../../machines/conversation.ts';
import { messageOf } from '../../machines/text.ts';
import { TroupeError } from '../errors.ts';
import { isTooDeep, parseJson, TOO_DEEP } from '../json.ts';
import { jsonIn } from './json-in-prose.ts';

/** `output` is what the schema makes of `json`. */
export type Checked = { json: unknown; output: unknown } | { fault: string };
export type Check = (value: unknown) => Promise<Checked>;

const MAX_SCHEMA_CHARACTERS = 100_000;
const MAX_CANDIDATES = 50;
const MAX_FAULTS = 10;
const MANY_ANSWERS = { fault: 'it holds more than one answer' };
const CHECK_MS = 1000;
const MAX_CACHED = 100;
/** Siblings mostly share a schema, and compiling one takes milliseconds. */
const compiled = new Map<string, ValidateFunction>();
/** Only code that runs in a context can be given a time limit. */
let timed: Context | undefined;
/** Ajv loads on first use. */
const load = createRequire(import.meta.url);

/**
 * It goes with the task, and the answer comes as text. A tool would change the prefix that siblings and forks share,
 * and the newest models cannot be forced to call one.
 */
export function schemaInstruction(schema: JsonObject): string {
  return `Your final answer must be one JSON value and nothing else. It must fit this JSON Schema:\n${JSON.stringify(schema)}`;
}

/** Takes the whole answer as JSON; failing that, the one value that fits and stands apart from its prose. */
export async function checkAnswer(text: string, check: Check): Promise<Checked> {
  const answer = withoutThinking(text);
  const sources = parseJson(answer) === undefined ? jsonIn(answer) : [answer];
  if (sources.length > MAX_CANDIDATES) return MANY_ANSWERS;
  let fit: Checked | undefined;
  let fault: Checked = { fault: 'it is not valid JSON, is nested too deep, or stands inside a sentence' };
  for (const source of sources) {
    const value = parseJson(source);
    const checked = await check(value).catch((error) => ({ fault: messageOf(error) }));
    if ('fault' in checked) fault = checked;
    else if (fit || hasKeyOf(value, answer.replaceAll(source, ''))) return MANY_ANSWERS;
    else fit = checked;
  }
  return fit ?? fault;
}

/** A second answer may be broken, or stand in a sentence, and still be the one that was meant. */
function hasKeyOf(value: unknown, text: string): boolean {
  const tight = text.replace(/\s+/g, '');
  return typeof value === 'object' && Object.keys(value ?? {}).some((key) => tight.includes(`{"${key}":`));
}

/** Throws a `TroupeError` that starts with `name` if the schema itself is wrong. */
export function schemaCheck(schema: JsonObject, name: string): Check {
  const validate = compile(schema, name);
  return async (value) => {
    timed = Object.assign(timed ?? createContext(), { validate, value });
    // A model writes the schema, and one of its patterns could hold up the host for ever.
    if (runInContext('validate(value)', timed, { timeout: CHECK_MS })) return { json: value, output: value };
    const faults = (validate.errors ?? []).map(({ instancePath, message, params }) =>
      [instancePath || 'it', message, params.additionalProperty, params.allowedValues?.join(', ')]
        .filter(Boolean)
        .join(' '),
    );
    return { fault: faults.slice(0, MAX_FAULTS).join('; ') };
  };
}

export function zodCheck(schema: $ZodType): Check {
  return async (value) => {
    const { data, error } = await safeParseAsync(schema, value, IN_ENGLISH);
    const faults = error?.issues
      .slice(0, MAX_FAULTS)
      .map(({ path, message }) => `${path.join('.') || 'it'}: ${message}`);
    return faults ? { fault: faults.join('; ') } : { json: value, output: data };
  };
}

function compile({ $schema, $async: _, ...schema }: JsonObject, name: string): ValidateFunction {
  try {
    if (isTooDeep(schema)) throw new Error(`it ${TOO_DEEP}`);
    const key = JSON.stringify([$schema, schema]);
    if (key.length > MAX_SCHEMA_CHARACTERS) throw new Error(`it is over ${MAX_SCHEMA_CHARACTERS} characters`);
    const Ajv: typeof import('ajv').Ajv = load(/draft-0\d/.test(String($schema)) ? 'ajv' : 'ajv/dist/2020.js');
    const validate =
      compiled.get(key) ??
      new Ajv({ allErrors: true, strict: false, validateFormats: false, logger: false }).compile(schema);
    if (compiled.size >= MAX_CACHED) compiled.clear();
    compiled.set(key, validate);
    return validate;
  } catch (error) {
    throw new TroupeError('INVALID_OPTION', `${name} is not a usable JSON Schema: ${messageOf(error)}.`, name);
  }
}
