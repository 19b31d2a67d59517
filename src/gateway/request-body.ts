import type { Message, Preamble } from '../../machines/conversation.ts';
import { Bytes } from './bytes.ts';
import type { CallOptions, Wire } from './wire.ts';

/** How every request with this preamble starts. It is left open, without the closing "]}". */
export function encodeOpening(wire: Wire, model: string, preamble: Preamble): Buffer {
  const { fields, messages } = wire.encodePreamble(model, preamble);
  return Buffer.from(wellFormed(JSON.stringify({ ...fields, [wire.historyField]: messages })).slice(0, -2));
}

/** A conversation as the bytes of its next request. Each message is encoded once, so earlier bytes never change. */
export class RequestBody {
  readonly #wire: Wire;
  readonly #bytes: Bytes;
  #separator: string;
  #last: Message | undefined;

  constructor(wire: Wire, opening: Buffer) {
    this.#wire = wire;
    this.#bytes = new Bytes(opening);
    this.#separator = opening.toString('latin1', opening.length - 1) === '[' ? '' : ',';
  }

  append(messages: Message[]): void {
    for (const message of messages) {
      for (const entry of this.#wire.encodeMessage(message, this.#last)) {
        this.#bytes.write(this.#separator);
        this.#bytes.write(wellFormed(JSON.stringify(entry)));
        this.#separator = ',';
      }
      this.#last = message;
    }
  }

  /** The bytes are good until the next call of either method. */
  close(options: CallOptions): Buffer {
    const fields = JSON.stringify(this.#wire.encodeOptions(options));
    const { size } = this.#bytes;
    this.#bytes.write(fields === '{}' ? ']}' : `],${fields.slice(1)}`);
    const body = this.#bytes.view();
    this.#bytes.size = size;
    return body;
  }
}

/** JSON escapes only a surrogate that stands alone, and providers reject a request that holds one. */
function wellFormed(json: string): string {
  if (!json.includes('\\ud')) return json;
  return json.replace(/\\(?:\\|ud[\da-f]{3})/g, (found) => (found.length > 2 ? '\ufffd' : found));
}
