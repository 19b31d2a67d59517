import type { Message, Preamble } from '../../machines/conversation.ts';
import { estimateTokens } from '../../machines/usage.ts';

const MAX_WAIT_MS = 10_000;
/** How long providers keep a prefix after its last use. */
const WARM_MS = 5 * 60_000;

interface Prefix {
  usedAt: number;
  /** Set while its first call is out, and has had no answer. */
  warming?: { over: Promise<void>; end(): void };
}

/** A cached prefix can be read only once a response to it has begun, so of siblings with a cold one, one goes first. */
export class WarmUp {
  readonly #prefixes = new Map<string, Prefix>();

  /** Resolves when the call may go; undefined if it may at once. Either way, `begun` or `failed` must follow. */
  enter(key: string): Promise<void> | undefined {
    const now = performance.now();
    const known = this.#prefixes.get(key);
    if (known && now - known.usedAt < WARM_MS) return known.warming?.over;
    for (const [other, { usedAt }] of this.#prefixes) if (now - usedAt >= WARM_MS) this.#prefixes.delete(other);
    const prefix: Prefix = { usedAt: now };
    let release = (): void => undefined;
    const end = (): void => {
      clearTimeout(timer);
      prefix.warming = undefined;
      release();
    };
    const timer = setTimeout(end, MAX_WAIT_MS).unref();
    prefix.warming = {
      over: new Promise((resolve) => {
        release = resolve;
      }),
      end,
    };
    this.#prefixes.set(key, prefix);
    return undefined;
  }

  begun(key: string): void {
    this.#prefixes.get(key)?.warming?.end();
    this.#prefixes.set(key, { usedAt: performance.now() });
  }

  /** Nothing was cached, so there is nothing to wait for. */
  failed(key: string): void {
    const warming = this.#prefixes.get(key)?.warming;
    if (warming) this.#prefixes.delete(key);
    warming?.end();
  }
}

/** What a conversation has in common with its siblings; undefined when that is too short for the model to cache. */
export function prefixKey(model: string, preamble: Preamble, first: Message | undefined): string | undefined {
  const sharedTask = first?.role === 'user' ? first.text.slice(0, first.sharedCharacters ?? 0) : '';
  const key = JSON.stringify(preamble) + sharedTask;
  const leastTokens = /haiku-4|opus-4-[56]|gemini/.test(model) ? 4096 : 1024;
  return estimateTokens(key.length) >= leastTokens ? key : undefined;
}
