const NEEDS_DECODING = /["\\]/;

/**
 * Nearly every event of a stream is the one before it with other text. Seeing that is several times cheaper than
 * parsing the JSON again, and exact: the same bytes around a string without escapes are the same value around it.
 */
export class TextShortcut {
  readonly #key: string;
  #before = '';
  #after = '';

  /** `field` is the key that holds the text. */
  constructor(field: string) {
    this.#key = `"${field}"`;
  }

  /** Remembers an event whose only effect was to add `text`, and says whether it could. */
  learn(data: string, text: string): boolean {
    const keyAt = data.indexOf(this.#key);
    // With the key in two places, there is no telling which one held the text.
    if (keyAt !== data.lastIndexOf(this.#key) || NEEDS_DECODING.test(text)) return false;
    if (!data.startsWith(`${this.#key}:"${text}"`, keyAt)) return false;
    const start = keyAt + this.#key.length + ':"'.length;
    this.#before = data.slice(0, start);
    this.#after = data.slice(start + text.length);
    return true;
  }

  /** The text of an event that differs from the remembered one in nothing else. */
  match(data: string): string | undefined {
    const start = this.#before.length;
    const end = data.length - this.#after.length;
    // Slices compare as blocks of memory, which startsWith() does not.
    if (start === 0 || end < start || data.slice(0, start) !== this.#before || data.slice(end) !== this.#after)
      return undefined;
    const text = data.slice(start, end);
    return NEEDS_DECODING.test(text) ? undefined : text;
  }
}
