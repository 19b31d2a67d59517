// What a client may send. The SDKs check a message's form, and that takes far more memory than the message does.
import { TroupeError } from '../index.ts';
import type { Channel } from './channel.ts';

const MAX_MESSAGE_MIB = 10;
export const MAX_MESSAGE_BYTES: number = MAX_MESSAGE_MIB * 2 ** 20;
const MAX_DEPTH = 100;
const INVALID_REQUEST = -32600;

/** Its id is never read, so no answer can name it. The end of the server tells the client at once. */
export function messageTooLarge(): TroupeError {
  const fix = 'Save the text, and name the file.';
  return new TroupeError('INVALID_TASK', `The client sent a message of over ${MAX_MESSAGE_MIB} MiB. ${fix}`);
}

/** Returns whether the SDK may have the message. A request that it may not have is answered here. */
export function admit(message: object, maxValues: number, channel: Channel): boolean {
  const excess = 'method' in message && excessIn(message, maxValues);
  if (!excess) return true;
  const { id } = message as { id?: unknown };
  const error = { code: INVALID_REQUEST, message: `The message ${excess}.` };
  if (typeof id === 'string' || typeof id === 'number')
    channel.write(`${JSON.stringify({ jsonrpc: '2.0', id, error })}\n`);
  return false;
}

function excessIn(message: object, maxValues: number): string | undefined {
  let [level, count]: [unknown[], number] = [[message], 0];
  for (let depth = 0; level.length > 0; depth++) {
    if (depth > MAX_DEPTH) return `is nested more than ${MAX_DEPTH} levels deep`;
    level = level.flatMap((value) => (typeof value === 'object' && value ? Object.values(value) : []));
    count += level.length;
    if (count > maxValues) return `holds more than ${maxValues} values`;
  }
  return undefined;
}
