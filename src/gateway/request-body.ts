import type { Message, Preamble } from '../../machines/conversation.ts';
import type { CallOptions, Wire } from './wire.ts';

/** Room to spare, so that most turns add to the bytes where they are. */
const GROWTH = 2;

/** How every request with this preamble starts. It is left open, without the closing "]}". */
export function encodeOpening(wire: Wire, model: string, preamble: Preamble): Buffer {
  const { fields, messages } = wire.encodePreamble(model, preamble);
  return Buffer.from(JSON.stringify({ ...fields, [wire.historyField]: messages }).slice(0, -2));
}

/** A conversation as the bytes of its next request. Each message is encoded once, so earlier bytes never change. */
export class RequestBody {
  readonly #wire: Wire;
  /** Siblings share the opening. It has no room to spare, so the first write copies it. */
  #bytes: Buffer;
  #size: number;
  #separator: string;
  #last: Message | undefined;

  constructor(wire: Wire, opening: Buffer) {
    this.#wire = wire;
    this.#bytes = opening;
    this.#size = opening.length;
    this.#separator = opening.toString('latin1', opening.length - 1) === '[' ? '' : ',';
  }

  append(messages: Message[]): void {
    for (const message of messages) {
      for (const entry of this.#wire.encodeMessage(message, this.#last)) {
        this.#size += this.#writeAtEnd(this.#separator);
        this.#size += this.#writeAtEnd(JSON.stringify(entry));
        this.#separator = ',';
      }
      this.#last = message;
    }
  }

  /** The bytes are good until the next call of either method. */
  close(options: CallOptions): Buffer {
    const fields = JSON.stringify(this.#wire.encodeOptions(options));
    const written = this.#writeAtEnd(fields === '{}' ? ']}' : `],${fields.slice(1)}`);
    return this.#bytes.subarray(0, this.#size + written);
  }

  #writeAtEnd(text: string): number {
    const needed = this.#size + Buffer.byteLength(text);
    if (needed > this.#bytes.length) {
      const earlier = this.#bytes;
      this.#bytes = Buffer.allocUnsafeSlow(needed * GROWTH);
      earlier.copy(this.#bytes, 0, 0, this.#size);
    }
    return this.#bytes.write(text, this.#size);
  }
}
