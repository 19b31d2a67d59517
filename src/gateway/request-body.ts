import type { JsonObject, Message, Preamble } from '../../machines/conversation.ts';
import type { CallOptions, Wire } from './wire.ts';

/** A conversation as the bytes of its next request. Each message is encoded once, so earlier bytes never change. */
export class RequestBody {
  readonly #wire: Wire;
  readonly #chunks: Buffer[];
  readonly #hasTools: boolean;
  #separator: string;
  #last: Message | undefined;

  constructor(wire: Wire, model: string, preamble: Preamble) {
    const { fields, messages } = wire.encodePreamble(model, preamble);
    this.#wire = wire;
    // Left open, without the closing "]}".
    this.#chunks = [Buffer.from(JSON.stringify({ ...fields, [wire.historyField]: messages }).slice(0, -2))];
    this.#hasTools = preamble.tools.length > 0;
    this.#separator = messages.length > 0 ? ',' : '';
  }

  append(messages: Message[]): void {
    const entries: JsonObject[] = messages.flatMap((message, index) =>
      this.#wire.encodeMessage(message, messages[index - 1] ?? this.#last),
    );
    this.#last = messages.at(-1) ?? this.#last;
    if (entries.length === 0) return;
    this.#chunks.push(Buffer.from(this.#separator + JSON.stringify(entries).slice(1, -1)));
    this.#separator = ',';
  }

  close(options: CallOptions): Buffer {
    // Servers reject a tool choice when there are no tools.
    const fields = JSON.stringify(
      this.#wire.encodeOptions({ ...options, toolsOff: options.toolsOff && this.#hasTools }),
    );
    return Buffer.concat([...this.#chunks, Buffer.from(fields === '{}' ? ']}' : `],${fields.slice(1)}`)]);
  }
}
