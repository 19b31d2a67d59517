import { callsOf, type Part } from '../../machines/conversation.ts';
import { isTooDeep, MAX_JSON_DEPTH, TOO_DEEP } from '../json.ts';
import { ModelError } from './model-error.ts';

export const MAX_REPLY_CHARACTERS = 4_000_000;
const MAX_CALLS = 5000;

/** Throws a `ModelError` at a reply that no agent could handle. */
export function checkParts(parts: Part[]): void {
  checkCallCount(callsOf(parts).length);
  // The list and the part are two levels.
  if (isTooDeep(parts, MAX_JSON_DEPTH + 2)) throw new ModelError('oversized', `The reply ${TOO_DEEP}`, false);
}

export function checkCallCount(count: number): void {
  if (count > MAX_CALLS) throw new ModelError('oversized', `The reply holds more than ${MAX_CALLS} tool calls`, false);
}
