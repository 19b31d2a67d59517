/** Cloning and encoding a value are recursive, and overflow the stack at a few thousand levels. */
export const MAX_JSON_DEPTH = 100;
export const TOO_DEEP = `is nested more than ${MAX_JSON_DEPTH} levels deep`;

export function isTooDeep(value: unknown, levels = MAX_JSON_DEPTH): boolean {
  if (typeof value !== 'object' || value === null || levels === Infinity) return false;
  return levels === 0 || Object.values(value).some((inner) => isTooDeep(inner, levels - 1));
}

/** Undefined when the text is not JSON, or is nested too deep. */
export function parseJson(text: string | Buffer, levels = MAX_JSON_DEPTH): unknown {
  try {
    const value = JSON.parse(text.toString());
    return isTooDeep(value, levels) ? undefined : value;
  } catch {
    return undefined;
  }
}
