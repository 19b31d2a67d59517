/** A copy that can be spread over defaults, since a key that is set to undefined would replace its default. */
export function withoutUndefined<T extends object>(object: T): T {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined)) as T;
}
