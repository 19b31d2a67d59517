// The output of a large run would be copied several times as one string, and may be longer than a string can be.
import { harmless } from '../index.ts';

/**
 * Writes at the reader's pace, and ends what it wrote with a line feed.
 * A piece must not end within a key, a character or a CRLF.
 */
export async function printPieces(pieces: Iterable<string>, redact: (text: string) => string = String): Promise<void> {
  let isEmpty = true;
  for (const piece of pieces) {
    if (!(await write(harmless(redact(piece))))) return;
    isEmpty = false;
  }
  if (!isEmpty) await write('\n');
}

/** What `JSON.stringify` gives, with each element of the object's lists as a piece of its own. */
export function* jsonPieces(data: object): Generator<string> {
  const fields = Object.entries(data).filter(([, value]) => value !== undefined);
  yield '{';
  for (const [index, [name, value]] of fields.entries()) {
    const head = `${index > 0 ? ',' : ''}${JSON.stringify(name)}:`;
    if (!Array.isArray(value)) {
      yield head + JSON.stringify(value);
      continue;
    }
    yield `${head}[`;
    for (const [at, element] of value.entries()) yield `${at > 0 ? ',' : ''}${JSON.stringify(element) ?? 'null'}`;
    yield ']';
  }
  yield '}';
}

/** Resolves to false if the reader has left or the write failed, which `watchOutput` reports. */
function write(text: string): Promise<boolean> {
  return new Promise((resolve) => process.stdout.write(text, (error) => resolve(!error)));
}
