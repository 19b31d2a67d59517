/** Local servers want some key and take any. Hiding one of these would garble ordinary text. */
const PLACEHOLDER = /^(?:.{0,7}|lm-?studio|not[-_]?(?:needed|required|used)|placeholder|anything|whatever)$/i;

/** Keeps the providers' keys out of what people and logs see. */
export class Secrets {
  readonly #keys: string[];

  constructor(keys: string[]) {
    this.#keys = keys.filter((key) => !PLACEHOLDER.test(key));
  }

  readonly redact = (text: string): string => this.#keys.reduce((hidden, key) => hidden.replaceAll(key, '[key]'), text);

  /** How many characters at the end of a streamed text may be the start of a key, and have to wait for the rest. */
  undecided(text: string): number {
    const longest = Math.max(0, ...this.#keys.map((key) => key.length - 1));
    for (let length = Math.min(longest, text.length); length > 0; length--) {
      const tail = text.slice(-length);
      if (this.#keys.some((key) => key.startsWith(tail))) return length;
    }
    return 0;
  }
}
