import type { JsonObject } from '../../machines/conversation.ts';

/** One value, or one more piece of a string, from a server that streams a call's arguments. */
export interface PartialArgument {
  jsonPath: string;
  stringValue?: string;
  numberValue?: number;
  boolValue?: boolean;
}

const STEP = /\.([^.[]+)|\[(\d+)\]|\[(['"])(.*?)\3\]/g;

export function addArgument(
  input: JsonObject,
  { jsonPath, stringValue, numberValue, boolValue }: PartialArgument,
): void {
  const steps = [...jsonPath.matchAll(STEP)].map(([, name, index, , quoted]) => name ?? quoted ?? Number(index));
  let holder = input;
  for (const [depth, step] of steps.entries()) {
    // The path is the model's own text: it must reach no prototype, and leave no gap in a list.
    if (step === '__proto__' || (Array.isArray(holder) && !(Number(step) <= holder.length)))
      throw new Error(`An argument has the path ${jsonPath}`);
    const before = Object.hasOwn(holder, step) ? holder[step] : undefined;
    const next = steps[depth + 1];
    if (next !== undefined) holder[step] = before ?? (typeof next === 'number' ? [] : {});
    else if (stringValue !== undefined) holder[step] = `${before ?? ''}${stringValue}`;
    else holder[step] = numberValue ?? boolValue ?? before ?? null;
    holder = holder[step] as JsonObject;
  }
}
